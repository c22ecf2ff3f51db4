// Go's runtime sets its signal stack and mask by raw system calls, and preempts by SIGURG.
package main

import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func dereferenceNil(pointer *int) {
	defer func() { recover() }()
	*pointer = 1
}

// It calls no function, so only a signal can preempt it.
func spin() {
	for {
	}
}

func getUserTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

func main() {
	received := make(chan os.Signal, 100)
	signal.Notify(received, syscall.SIGWINCH)
	go spin()
	for round := 0; round < 20 || getUserTime() < 100*time.Millisecond; round++ {
		switch os.Args[1] {
		case "preemption":
			runtime.GC()
		case "nil":
			dereferenceNil(nil)
		case "children":
			exec.Command("/bin/true").Run()
		case "notify":
			syscall.Kill(os.Getpid(), syscall.SIGWINCH)
			<-received
		}
	}
	fmt.Println("signals left:", len(received))
}

/* A std::thread that creates another. */
#include <thread>

#include "work.h"

KEEP void inner()
{
	wait_on(malloc(BIG), BIG, BRIEF);
	NO_TAIL_CALL;
}

KEEP void outer()
{
	std::thread(inner).join();
}

KEEP void solve()
{
	std::thread(outer).join();
}

int main()
{
	solve();
}

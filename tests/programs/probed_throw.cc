// Exceptions through probed functions, and C++ names.
#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>

#define KEEP __attribute__((noinline))
#define AFTER() __asm__ volatile("" : : : "memory")

namespace mesh
{
static int destroyed;
static std::chrono::duration<double> in_thrower;

struct Guard {
	KEEP ~Guard()
	{
		destroyed++;
		std::this_thread::sleep_for(std::chrono::milliseconds(100));
	}
};

KEEP void thrower(int round)
{
	auto start = std::chrono::steady_clock::now();

	std::this_thread::sleep_for(std::chrono::milliseconds(5));
	in_thrower += std::chrono::steady_clock::now() - start;
	if (round >= 0)
		throw std::runtime_error("thrown");
}

KEEP void passes_on(int round)
{
	thrower(round);
}

KEEP void guarded(int round)
{
	Guard guard;

	passes_on(round);
}

KEEP long catches(int round, long kept)
{
	try {
		round % 2 ? guarded(round) : passes_on(round);
	} catch (const std::exception &error) {
		std::printf("%s %ld\n", error.what(), kept);
	}
	std::this_thread::sleep_for(std::chrono::milliseconds(40));
	return kept + round;
}

template <typename T> KEEP T scale(T value)
{
	AFTER();
	return value * 3;
}

KEEP long overload(long value)
{
	AFTER();
	return value + 1;
}

KEEP double overload(double value, const char *unit)
{
	return value + *unit;
}
KEEP int load(const volatile int *pointer)
{
	return *pointer + 1000;
}

// Needs -fnon-call-exceptions.
static void throw_from_fault(const int *nowhere)
{
	std::signal(SIGSEGV, [](int) { throw std::runtime_error("fault"); });
	try {
		load(nowhere);
	} catch (const std::exception &error) {
		std::puts(error.what());
	}
}
} // namespace mesh

int main(int count, char **arguments)
{
	long sum = count;

	if (count > 1) {
		mesh::throw_from_fault(reinterpret_cast<const int *>(arguments[count]));
		return 0;
	}

	for (int round = 0; round < 4; round++)
		sum = mesh::catches(round, sum);
	sum += mesh::scale(sum) + mesh::overload(sum) +
	       (long)(mesh::scale(0.5 * count) + mesh::overload(count, *arguments));
	std::printf("%ld %d\n", sum, mesh::destroyed);
	std::fprintf(stderr, "%f\n", mesh::in_thrower.count());
}

/* A C++ library for a C program, which brings the C++ runtime in late. */
#include <stdexcept>
#include <string>

__attribute__((noinline)) static void fail(int number)
{
	throw std::runtime_error(std::string(100, 'x') + std::to_string(number));
}

extern "C" int throw_and_catch(int number)
{
	try {
		fail(number);
	} catch (const std::exception &error) {
		return std::stoi(error.what() + 100);
	}
	return -1;
}

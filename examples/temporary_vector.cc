// Problem: a function that is called millions of times makes a small std::vector each time.
// Fix (run with the argument "fixed"): keep one vector, whose memory is then used again.
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

namespace
{
constexpr std::uint64_t cells = 5000000;

std::uint64_t weigh(std::vector<std::uint64_t> &neighbours, std::uint64_t cell)
{
	std::uint64_t sum = 0;

	for (std::uint64_t side = 0; side < 3 + cell % 2; side++)
		neighbours.push_back(cell ^ side);
	for (std::uint64_t neighbour : neighbours)
		sum = sum * 3 + neighbour;
	return sum;
}

std::uint64_t with_temporaries()
{
	std::uint64_t sum = 0;

	for (std::uint64_t cell = 0; cell < cells; cell++) {
		std::vector<std::uint64_t> neighbours;

		sum += weigh(neighbours, cell);
	}
	return sum;
}

std::uint64_t with_one_vector()
{
	std::vector<std::uint64_t> neighbours;
	std::uint64_t sum = 0;

	for (std::uint64_t cell = 0; cell < cells; cell++) {
		neighbours.clear();
		sum += weigh(neighbours, cell);
	}
	return sum;
}
} // namespace

int main(int argc, char **argv)
{
	bool fixed = argc > 1 && std::string(argv[1]) == "fixed";

	std::cout << (fixed ? with_one_vector() : with_temporaries()) << '\n';
}

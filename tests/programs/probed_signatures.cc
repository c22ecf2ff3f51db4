/* Each function prints its signature as GCC spells it, which is its name in Score-P. */
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#define PRINT_SIGNATURE() std::puts(__PRETTY_FUNCTION__)

using Real = double;

namespace mesh
{
enum class Side : char {
	left,
	right
};

struct Cell {
	using Index = long;
	explicit Cell(int);
	virtual ~Cell();
	virtual Real get_volume() const;
	static Cell *find(const char *, Index);
	Cell &operator+=(const Cell &);
	bool operator<(const Cell &) const;
	explicit operator bool() const;
	void consume() &&;
	void defined_in_class()
	{
		std::fputs("inline\n", stderr);
	}
};

Cell::Cell(int)
{
	PRINT_SIGNATURE();
}

Cell::~Cell()
{
	PRINT_SIGNATURE();
}

Real Cell::get_volume() const
{
	return PRINT_SIGNATURE();
}

Cell *Cell::find(const char *, Index)
{
	PRINT_SIGNATURE();
	return nullptr;
}

Cell &Cell::operator+=(const Cell &)
{
	PRINT_SIGNATURE();
	return *this;
}

bool Cell::operator<(const Cell &) const
{
	return PRINT_SIGNATURE();
}

Cell::operator bool() const
{
	return PRINT_SIGNATURE();
}

void Cell::consume() &&
{
	PRINT_SIGNATURE();
}

Side flip(Side side, const Cell &, std::vector<Cell> *)
{
	PRINT_SIGNATURE();
	return side;
}

template <typename T, int N> struct Grid {
	Grid();
	void fill(const T &, long);
};

template <typename T, int N> Grid<T, N>::Grid()
{
	PRINT_SIGNATURE();
}

template <typename T, int N> void Grid<T, N>::fill(const T &, long)
{
	PRINT_SIGNATURE();
}
} // namespace mesh

namespace
{
unsigned long scramble(unsigned short, const Real, char *const *, volatile int *__restrict)
{
	return static_cast<unsigned long>(PRINT_SIGNATURE());
}
} // namespace

std::string describe(const std::vector<Real> &, std::map<int, std::string> *)
{
	PRINT_SIGNATURE();
	return {};
}

void take_declarators(int (*)(const char *), const Real (*)[8], int (&)[2][3],
		      Real (mesh::Cell::*)() const, mesh::Grid<float, 3> &&)
{
	PRINT_SIGNATURE();
}

template <typename T> T scale(T value, const std::vector<T> &)
{
	PRINT_SIGNATURE();
	return value;
}

extern "C" int log_values(const char *, ...)
{
	return PRINT_SIGNATURE();
}

inline void declared_inline()
{
	std::fputs("inline\n", stderr);
}

int main(int, char **)
{
	mesh::Cell cell(1);
	const mesh::Cell &alias = cell;
	mesh::Grid<float, 3> grid;
	int table[2][3] = {};

	PRINT_SIGNATURE();
	cell.get_volume();
	mesh::Cell::find("", 0);
	cell += cell;
	static_cast<void>(cell < alias && cell);
	cell.defined_in_class();
	mesh::flip(mesh::Side::left, cell, nullptr);
	static_cast<mesh::Cell &&>(cell).consume();
	grid.fill(1, 2);
	scramble(1, 2, nullptr, nullptr);
	describe({}, nullptr);
	take_declarators(nullptr, nullptr, table, nullptr,
			 static_cast<mesh::Grid<float, 3> &&>(grid));
	scale(1.0, {});
	log_values("");
	declared_inline();
}

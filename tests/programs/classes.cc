// Blocks whose pointers do not tell where their elements start, or what they are.
#include <memory>
#include <vector>

#include "work.h"

struct Head {
	long first = 0, second = 0;
};

struct Counted : Head {
	long third = 0;
	uint32_t next = 0;
	~Counted()
	{
		sink = this;
	}
};

// new[] puts a count before elements that have a destructor.
KEEP void counted()
{
	const uint32_t count = BIG / sizeof(Counted);
	Counted *items = new Counted[count];
	uint32_t at = 0;

	for (uint32_t i = 0; i < count; i++)
		items[i].next = (i + 7919) % count;
	for (double end = cpu_seconds() + BRIEF; cpu_seconds() < end;) {
		for (int i = 0; i < 50000; i++)
			at = items[at].next;
	}
	sink = &items[at];
	delete[] items;
}

struct Solver {
	std::vector<double> rhs;
	virtual ~Solver() = default;
};

struct Gradient : Solver {
	std::vector<double> search, residual;
	char workspace[BIG] = {};
	Gradient() : search(BIG / 8), residual(BIG / 4)
	{
	}
};

KEEP void derived()
{
	std::unique_ptr<Solver> solver = std::make_unique<Gradient>();

	sink = solver.get();
	NO_TAIL_CALL;
}

SCENARIO_MAIN(SCENARIO(counted), SCENARIO(derived))

#include "domain.h"

#include "../keep.h"

Domain::Domain(size_t nodes, size_t elements)
    : m_x(nodes), // name: Domain::m_x as double[]
      m_nodelist(elements) // name: Domain::m_nodelist as int[]
{
	keep(this);
}

Domain::~Domain()
{
	delete[] m_flags;
}

void Domain::allocate_forces(size_t count)
{
	m_force.resize(count);
}

void Domain::allocate_flags(size_t count)
{
	m_flags = new int[count];
}

Field::Field(size_t count) : m_values(count)
{
}

void fill(std::vector<double> &out, size_t count)
{
	out.assign(count, 1.0);
}

std::vector<double> ramp(size_t count)
{
	std::vector<double> result(count);

	for (size_t i = 0; i < count; i++)
		result[i] = i;
	keep(result.data());
	return result;
}

std::unique_ptr<float[]> make_buffer(size_t count)
{
	return std::make_unique<float[]>(count);
}

double total(const std::vector<double> &terms)
{
	keep(const_cast<double *>(terms.data()));
	return terms.front() + terms.back();
}

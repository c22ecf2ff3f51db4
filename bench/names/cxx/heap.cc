#include "../keep.h"
#include "domain.h"

#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <string>
#include <unordered_map>

template <size_t size> struct Table {
	char slots[size];
};

struct Mesh {
	std::vector<double> nodes;
	struct {
		std::vector<int> owners;
	} faces;
	Cell *cells;
};

std::vector<double> energies;

template <typename T> T *allocate(size_t count)
{
	return static_cast<T *>(malloc(sizeof(T) * count));
}

void vectors()
{
	std::vector<double> weights(101 * KD); // name: weights as double[]
	std::vector<Cell> cells;
	std::vector<int> order;
	std::vector<float> lower(102 * KF), upper(103 * KF); // name: lower; upper
	std::string text(104 * KB, ' '); // name: text as char[]

	cells.resize(105 * KC); // name: cells as Cell[] | struct Cell[]
	order.reserve(106 * KF); // name: order as int[]
	energies.resize(107 * KD); // name: energies as double[]

	std::vector<double> original(300 * KD); // name: original as double[]
	keep(original.data());
	std::vector<double> backup = original; // name: backup as double[]

	keep(weights.data());
	keep(cells.data());
	keep(order.data());
	keep(lower.data());
	keep(upper.data());
	keep(&text[0]);
	keep(backup.data());
}

void regrowth()
{
	std::vector<double> samples;
	std::string log;

	for (int i = 0; i < 20000; i++)
		samples.push_back(i); // name: samples as double[]
	keep(samples.data());
	samples.resize(90000); // name: samples as double[]
	keep(samples.data());
	for (int i = 0; i < 20000; i++)
		log += "one more line of text\n"; // name: log
	keep(&log[0]);
}

void nested_vectors()
{
	std::vector<std::vector<double>> rows(64);

	for (size_t i = 0; i < rows.size(); i++)
		rows[i].resize(72 * KD); // name: rows[] as double[]
	keep(rows.data());

	// names: grid | grid[]
	std::vector<std::vector<int>> grid(64, std::vector<int>(72 * KF));
	keep(grid.data());

	std::vector<std::vector<float>> bins(64);
	for (auto &bin : bins)
		bin.resize(72 * KF); // name: bins[] | bin as float[]
	keep(bins.data());
}

void node_containers()
{
	std::map<int, double> sparse;
	std::unordered_map<long, long> index;
	std::list<Cell> active;
	std::deque<double> queue;

	for (int i = 0; i < 10000; i++) {
		sparse[i] = i; // name: sparse
		index.emplace(i, i); // name: index
		active.push_back(Cell()); // name: active
	}
	for (int i = 0; i < 5000; i++)
		sparse.insert({-i, 0.0}); // name: sparse
	for (int i = 0; i < 40000; i++)
		queue.push_back(i); // name: queue
	keep(&sparse);
	keep(&index);
	keep(&active);
	keep(&queue);
}

void pointers()
{
	double *raw = new double[110 * KD]; // name: raw as double[]
	auto *table = new Table<111 * KB>; // name: table
	auto owned = std::make_unique<double[]>(112 * KD); // name: owned as double[]
	auto shared = std::make_shared<Table<113 * KB>>(); // name: shared
	std::unique_ptr<int[]> adopted(new int[114 * KF]); // name: adopted as int[]
	std::unique_ptr<float[]> late;
	double *dvdx = allocate<double>(115 * KD); // name: dvdx as double[]
	double *dvdy = allocate<double>(116 * KD); // name: dvdy as double[]

	late.reset(new float[117 * KF]); // name: late as float[]
	keep(raw);
	keep(table);
	keep(owned.get());
	keep(shared.get());
	keep(adopted.get());
	keep(late.get());
	keep(dvdx);
	keep(dvdy);
	delete[] raw;
	delete table;
	free(dvdx);
	free(dvdy);
}

void members()
{
	Mesh mesh;
	Mesh *fine = new Mesh;

	mesh.nodes.resize(120 * KD); // name: mesh.nodes as double[]
	mesh.faces.owners.resize(121 * KF); // name: mesh.faces.owners as int[]
	mesh.cells = new Cell[122 * KC]; // name: mesh.cells as Cell[] | struct Cell[]
	fine->nodes.resize(123 * KD); // name: fine->nodes as double[]
	keep(&mesh);
	keep(fine);
	delete[] mesh.cells;
	delete fine;
}

void instances()
{
	Field pressure(124 * KD); // name: pressure.m_values as double[]
	Field velocity(125 * KD); // name: velocity.m_values as double[]

	keep(&pressure);
	keep(&velocity);
}

void passed_and_returned()
{
	std::vector<double> left, right, assigned;

	fill(left, 126 * KD); // name: left as double[]
	fill(right, 127 * KD); // name: right as double[]

	std::vector<double> xs = ramp(128 * KD); // name: xs as double[]
	auto ys = ramp(129 * KD); // name: ys as double[]
	auto buffer = make_buffer(130 * KF); // name: buffer as float[]

	assigned = std::vector<double>(131 * KD); // name: assigned as double[]
	keep(left.data());
	keep(right.data());
	keep(xs.data());
	keep(ys.data());
	keep(buffer.get());
	keep(assigned.data());
}

void moved_and_captured()
{
	Mesh target;
	std::vector<double> staging(132 * KD); // name: target.nodes | staging as double[]
	std::vector<int> captured;
	auto grow = [&](size_t count) { captured.resize(count); };

	target.nodes = std::move(staging);
	grow(133 * KF); // name: captured as int[]
	keep(&target);
	keep(captured.data());
}

void parallel()
{
#pragma omp parallel
	{
		std::vector<double> scratch(256 * KD); // name: scratch as double[]

		keep(scratch.data());
#pragma omp barrier
	}
}

void traps()
{
	double sum = total(ramp(140 * KD)); // name: - | terms | result
	double norm = total(std::vector<double>(141 * KD)); // name: - | terms
	size_t length = ramp(142 * KD).size(); // name: - | result
	std::vector<double> small(1, total(ramp(143 * KD))); // name: - | terms | result

	keep(new char[144 * KB]); // name: - | block
	keep(&sum);
	keep(&norm);
	keep(&length);
	keep(small.data());
}

void heap_idioms()
{
	vectors();
	regrowth();
	nested_vectors();
	node_containers();
	pointers();
	members();
	instances();
	passed_and_returned();
	moved_and_captured();
	parallel();
	traps();
}

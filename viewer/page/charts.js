/* A variable's charts: latency, stall over time and over ranks, and the heat map. */
/* exported chartCards */

const CHART = { height: 140, left: 46, right: 14, top: 8, bottom: 22 };
const HALF_WIDTH = 290;
const FULL_WIDTH = 620;
const HEAT_ROWS = 32;
const HEAT_ROW_HEIGHT = 22;

/**
 * @param {string} description
 * @param {number} width
 * @param {number} height
 */
function chartArea(description, width, height) {
	return d3.create("svg").attr("viewBox", [0, 0, width, height]).style("max-width", `${1.4 * width}px`)
		.attr("role", "img").attr("aria-label", description);
}

/**
 * @param {number} slots
 * @param {number} width
 * @returns {any} From a slot's number to its left edge.
 */
function slotScale(slots, width) {
	return d3.scaleLinear([0, slots], [CHART.left, width - CHART.right]);
}

/**
 * @param {any} svg
 * @param {any} axis
 * @param {number} x
 * @param {number} y
 */
function drawAxis(svg, axis, x, y) {
	svg.append("g").attr("class", "axis").attr("transform", `translate(${x},${y})`).call(axis);
}

/**
 * @param {string} description
 * @param {number} width
 * @param {{value: number, title: string, tone?: string}[]} bars
 * @param {(x: any) => any} xAxis
 * @param {(value: number) => string} yFormat
 */
function barChart(description, width, bars, xAxis, yFormat) {
	const svg = chartArea(description, width, CHART.height);
	const floor = CHART.height - CHART.bottom;
	const x = slotScale(bars.length, width);
	const y = d3.scaleLinear([0, d3.max(bars.map(({ value }) => value)) || 1], [floor, CHART.top])
		.nice(3);

	drawAxis(svg, d3.axisLeft(y).ticks(3).tickFormat(yFormat).tickSize(x(0) - x(bars.length)),
		CHART.left, 0);
	drawAxis(svg, xAxis(x).tickSize(3), 0, floor);
	bars.forEach(({ value, title, tone }, i) => {
		svg.append("rect").attr("class", tone || "data").attr("rx", 1)
			.attr("x", x(i) + 0.75).attr("width", x(1) - x(0) - 1.5)
			.attr("y", y(value)).attr("height", Math.max(floor - y(value), 0))
			.append("title").text(title);
	});
	return svg.node();
}

/** @param {DetailedVariable} variable */
function latencyCard(variable) {
	const bins = variable.latency_histogram;

	if (!bins) return null;

	const total = d3.sum(bins.map(({ samples }) => samples));
	const bars = bins.map(({ from_ns: from, samples }, i) => ({
		value: samples / total,
		tone: "l3",
		title: `${from} ns ${bins[i + 1] ? `to ${bins[i + 1].from_ns} ns` : "and more"}: ` +
			formatPlural(samples, "load"),
	}));

	return card("Latency",
		barChart("Share of loads by latency", HALF_WIDTH, bars, (x) => d3.axisBottom(x)
			.tickValues(d3.range(0, bins.length, 2))
			.tickFormat((/** @type {number} */ i) => bins[i].from_ns), d3.format(".0%")),
		note(`Nanoseconds, of ${formatPlural(total, "timed load")}.`),
		levelBar(variable), levelLegend(variable));
}

/** @param {DetailedVariable} variable */
function timelineCard({ timeline }) {
	if (!timeline) return null;
	if (!timeline.stall_seconds.some(Boolean)) return card("Stall over time", note("It has no stall."));

	const { slot_seconds: slot, stall_seconds: stalls } = timeline;
	const bars = stalls.map((value, i) => ({
		value,
		title: `${formatDuration(value)} of stall from ${formatDuration(i * slot)} on`,
	}));

	return card("Stall over time",
		barChart("Stall over time", HALF_WIDTH, bars,
			(x) => d3.axisBottom(x.copy().domain([0, slot * stalls.length])).ticks(4)
				.tickFormat(formatDuration), formatDuration),
		note(`In each ${formatDuration(slot)} since the start.`));
}

/** @param {DetailedVariable} variable */
function rankCard({ rank_spread: spread }) {
	if (!spread) return null;

	const { groups } = spread;
	const bars = groups.map(({ first_rank: first, mean_seconds: value }) => ({
		value,
		title: `${groups.length < report.ranks ? "mean of the ranks from" : "rank"} ${first}: ` +
			formatSeconds(value),
	}));

	return card("Stall over ranks",
		barChart("Stall over ranks", FULL_WIDTH, bars, (x) => d3.axisBottom(x)
			.tickValues(d3.range(0.5, groups.length, Math.ceil(groups.length / 8)))
			.tickFormat((/** @type {number} */ i) => groups[Math.floor(i)].first_rank), formatDuration),
		note(`Mean ${formatSeconds(spread.mean_seconds)}, deviation ` +
			`${formatSeconds(spread.deviation_seconds)}, from ${formatSeconds(spread.min_seconds)} ` +
			`on rank ${spread.min_rank} to ${formatSeconds(spread.max_seconds)} on rank ` +
			`${spread.max_rank}.`));
}

/**
 * Neighbouring threads share a row where there are many.
 * @param {NonNullable<DetailedVariable["heat_map"]>} threads
 */
function heatRows(threads) {
	const size = Math.ceil(threads.length / HEAT_ROWS);

	return Array.from({ length: Math.ceil(threads.length / size) }, (_, row) => {
		const members = threads.slice(row * size, (row + 1) * size);
		const first = members[0].thread, last = members[members.length - 1].thread;

		return {
			label: first === last ? String(first) : `${first}-${last}`,
			samples: members[0].samples.map((_, slot) =>
				d3.sum(members.map(({ samples }) => samples[slot]))),
		};
	});
}

/** @param {DetailedVariable} variable */
function heatCard({ heat_map: threads }) {
	if (!threads || !threads.length) return null;

	const rows = heatRows(threads);
	const all = rows.flatMap(({ samples }) => samples);
	const floor = CHART.top + Math.min(rows.length * HEAT_ROW_HEIGHT, 6 * HEAT_ROWS);
	const svg = chartArea("Samples by thread and position", FULL_WIDTH, floor + CHART.bottom);
	const x = slotScale(rows[0].samples.length, FULL_WIDTH);
	const y = d3.scaleBand(rows.map(({ label }) => label), [CHART.top, floor]).paddingInner(0.1);
	const opacity = d3.scaleLinear([0, d3.max(all)], [0.12, 1]);

	for (const { label, samples } of rows) {
		samples.forEach((count, slot) => {
			svg.append("rect").attr("class", count ? "data" : "rest")
				.attr("opacity", count ? opacity(count) : 0.5)
				.attr("x", x(slot)).attr("width", x(1) - x(0) - 1)
				.attr("y", y(label)).attr("height", y.bandwidth())
				.append("title").text(`thread ${label}: ${formatPlural(count, "sample")}`);
		});
	}
	drawAxis(svg, d3.axisLeft(y).tickSize(0).tickValues(
		y.domain().filter((/** @type {string} */ _, /** @type {number} */ i) =>
			i % Math.ceil(rows.length / 12) === 0)), CHART.left, 0);
	drawAxis(svg, d3.axisBottom(x.copy().domain([0, 1])).ticks(4, "%").tickSize(3), 0, floor);
	return card("Heat map by thread", svg.node(),
		note("Where each thread was in the variable, from its start to its end, in " +
			`${formatPlural(d3.sum(all), "sample")}. The strongest cell has ` +
			`${formatCount(d3.max(all))}.`));
}

/** @param {DetailedVariable} variable */
function chartCards(variable) {
	const latency = latencyCard(variable), timeline = timelineCard(variable);
	const heat = heatCard(variable), ranks = rankCard(variable);
	const missing = [
		!latency && "latency", !timeline && "stall over time", !heat && "heat map",
		!ranks && report.ranks > 1 && "stall over ranks",
	].filter(Boolean);

	return [
		(latency || timeline) && element("div.charts", {}, latency, timeline),
		heat,
		ranks,
		missing.length > 0 && note(`Not measured: ${missing.join(", ")}.`),
	];
}

/* What the figures rest on, and how to read them. */
/* exported runView */

function measurementCard() {
	/** @type {[string, Child][]} */
	const counters = Object.entries(report.counters).map(([name, count]) => [name, formatCount(count)]);

	return card("Measurement",
		element("code.source", {}, report.command),
		element("p", {}, `${data.heading.source}.`),
		report.source_note && note(report.source_note),
		factList([
			["Ranks", formatCount(report.ranks)],
			["Processes", formatCount(report.processes)],
			["Threads", formatCount(report.threads)],
			["Complete", report.complete ? "yes" : "no"],
			["Time samples", formatCount(report.time_samples)],
			["Access samples", formatCount(report.access_samples)],
			["Lost samples", formatCount(report.lost_samples)],
		]),
		factList([
			["CPU time", formatSeconds(report.cpu_seconds)],
			["Stall", formatSeconds(report.stall_seconds)],
			["Spinning", formatSeconds(report.wait_seconds)],
			["In the profiler", formatSeconds(report.handler_seconds)],
			["Unknown data", formatPercent(report.unknown_share)],
			["Unanalyzed time", formatPercent(report.unanalyzed_share)],
			["Partial paths", formatPercent(report.partial_path_share)],
			...counters,
		]),
		note(`Written by memwhere ${data.heading.version}.`));
}

function runView() {
	return [
		report.warnings.length > 0 && card("Warnings",
			...report.warnings.map((warning) => element("p.caution", {}, warning))),
		measurementCard(),
		card("Terms", dataTable(["Term", "Meaning"], [
			["Stall", "Time at accesses that miss the nearest caches or are contended. Time in the " +
				"kernel, or spinning in OpenMP, MPI or a lock, is not stall."],
			["Unanalyzed", "Time in generated code, or at instructions that cannot be decoded. " +
				"Its stall is unknown."],
			["From", "The level that accounts for most of the latency. The bar divides the accesses, " +
				"from L1 to remote memory. L1/2: the timer cannot tell them apart. peer: another core."],
			["Latency", "The mean of a whole load."],
			["Size", "The most that one process held at a time."],
			[NOT_MEASURED, "Not measured."],
		])),
		card("Keys", dataTable(["Key", "Action"], [
			["1 to 5", "Variables, flame graph, this view, and any timers and advice"],
			["/", "Search"],
			["j, k", "The next and the previous variable; in the table also \u2193 and \u2191"],
			["Arrows, Enter", "Move in the flame graph, and zoom"],
			["t", "Light or dark"],
		])),
	];
}

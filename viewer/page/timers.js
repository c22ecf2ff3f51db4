/* Probed functions, MPI calls and OpenMP regions. */
/* exported hasTimers, timersView */

const hasTimers = [report.probes, report.mpi_calls, report.regions, report.refused_probes,
	report.unmatched_globs].some((list) => list.length > 0);

/** @param {number | null} seconds */
function formatTimed(seconds) {
	if (seconds === null) return NOT_MEASURED;
	if (seconds >= 1 || !seconds) return formatDuration(seconds);
	return d3.format(".3~s")(seconds).replace(/\D?$/, " $&s");
}

/**
 * @param {Timer} timer
 * @param {Timer[]} timers
 */
function timeMeter({ seconds }, [first]) {
	return element("span.meter", {}, formatTimed(seconds),
		seconds !== null && bar(first.seconds ? seconds / first.seconds : 0));
}

/** @param {RankSpread | ThreadSpread | null} spread */
function spreadText(spread) {
	if (!spread) return NOT_MEASURED;

	const [least, most] = "min_rank" in spread ? [`rank ${spread.min_rank}`, `rank ${spread.max_rank}`]
		: [`thread ${spread.min_thread}`, `thread ${spread.max_thread}`];
	const title = `Mean ${formatTimed(spread.mean_seconds)}; least on ${least}, most on ${most}`;

	return element("span", { title },
		`${formatTimed(spread.min_seconds)} to ${formatTimed(spread.max_seconds)}`);
}

/**
 * @param {Timer} timer
 * @param {...Child} more
 */
function timerPlace(timer, ...more) {
	return element("span.place", {}, element("b", {}, timer.function), " ", formatPlace(timer), ...more,
		timer.run_share < 0.995 && note(`Measured for ${formatPercent(timer.run_share)} of the run.`));
}

/** @param {Probe} probe */
function probeName(probe) {
	return timerPlace(probe,
		probe.partial && note(probe.timed_calls
			? `Partial: the times are of ${formatCount(probe.timed_calls)} of the calls.`
			: "Partial: some calls were not measured."),
		probe.removed && note("Removed: calls while the probe was out are missing."));
}

/** @param {Probe} probe */
function waitedFor(probe) {
	return element("div", {}, ...probe.variables.slice(0, 3).map(({ name, stall_seconds: stall }) =>
		element("p", {},
			variableCalled(name) ? element("a", { href: variableHref(name) }, name) : name,
			` ${formatTimed(stall)}`)));
}

/**
 * @template {Timer} T
 * @param {string} title
 * @param {string} grouping
 * @param {T[]} timers
 * @param {Record<string, (timer: T) => Child>} columns Those with nothing to say are left out.
 */
function timerCard(title, grouping, timers, columns) {
	const shown = Object.entries(columns)
		.filter(([, cell]) => timers.some((timer) => cell(timer) !== NOT_MEASURED));
	const omitted = data.heading.timer_counts[grouping] - timers.length;

	return timers.length > 0 && card(title,
		element("div.timers", {}, dataTable(shown.map(([heading]) => heading),
			timers.map((timer) => shown.map(([, cell]) => cell(timer))))),
		omitted > 0 && note(`${formatCount(omitted)} more; memwhere report --by ${grouping} shows all.`));
}

function unprobedCard() {
	const { refused_probes: refusals, unmatched_globs: globs } = report;
	const reasons = [...new Set(refusals.map(({ reason }) => reason))];

	return refusals.length + globs.length > 0 && card("Not probed",
		...globs.map((glob) => element("p.caution", {}, "No function matches ", element("code", {}, glob))),
		...reasons.map((reason) => {
			const names = refusals.filter((each) => each.reason === reason).map((each) => each.function);

			return folded(`${formatPlural(names.length, "probe")} refused: ${reason}`,
				[element("code.source", {}, names.join("\n"))]);
		}));
}

function timersView() {
	const { probes, mpi_calls: calls, regions } = report;

	return [
		timerCard("Probed functions", "probe", probes, {
			"Function": probeName,
			"Calls": (probe) => formatCount(probe.calls),
			"Total": (probe) => timeMeter(probe, probes),
			"Self": (probe) => formatTimed(probe.self_seconds),
			"On a rank": (probe) => spreadText(probe.ranks),
			"On a thread": (probe) => spreadText(probe.threads),
			"Waited for": (probe) => probe.variables.length ? waitedFor(probe) : NOT_MEASURED,
		}),
		unprobedCard(),
		timerCard("MPI calls", "mpi", calls, {
			"At": (call) => timerPlace(call),
			"Call": (call) => call.call,
			"Calls": (call) => formatCount(call.calls),
			"Time": (call) => timeMeter(call, calls),
			"Wait": (call) => formatTimed(call.wait_seconds),
			"Sent": (call) => formatBytes(call.bytes_sent || null),
			"Received": (call) => formatBytes(call.bytes_received || null),
			"Under 1 KiB": (call) =>
				formatPercent(call.messages ? call.small_messages / call.messages : null),
			"On a rank": (call) => spreadText(call.ranks),
		}),
		timerCard("OpenMP regions", "region", regions, {
			"At": (region) => timerPlace(region),
			"Construct": (region) => region.construct,
			"Calls": (region) => formatCount(region.calls),
			"Time": (region) => timeMeter(region, regions),
			"Work": (region) => formatTimed(region.construct === "parallel" ? region.work_seconds : null),
			"Wait": (region) => formatTimed(region.wait_seconds),
			"On a rank": (region) => spreadText(region.ranks),
			"On a thread": (region) => spreadText(region.threads),
		}),
	];
}

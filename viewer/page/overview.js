/* The answer: how much time waits for memory, on which variables, and why. */
/* exported overview, runFacts */

const CULPRITS = 3;
const SEGMENTS = 12;

function runFacts() {
	return [
		report.ranks > 1 && formatPlural(report.ranks, "rank"),
		formatPlural(report.threads, "thread"),
		isTimed && `${formatSeconds(report.cpu_seconds)} CPU`,
		formatPlural(isTimed ? report.time_samples : report.access_samples, "sample"),
	].filter(Boolean).join(" \u00b7 ");
}

/** @param {number | null} seconds */
function shareOfCpu(seconds) {
	return seconds && report.cpu_seconds ? seconds / report.cpu_seconds : 0;
}

function verdict() {
	if (isTimed && !data.heading.has_enough) {
		return element("h2.verdict", {},
			"Too few samples to rank variables: run longer, or sample more often.");
	}
	if (!isTimed) {
		return element("h2.verdict", {}, `No time samples, so the ranking is by ${measureName}`,
			!data.heading.has_enough && element("small", {}, "and rests on too few samples"));
	}
	return element("h2.verdict", {},
		data.heading.has_unanalyzed_time && "At least ",
		element("strong", {}, formatPercent(shareOfCpu(report.stall_seconds))),
		" of CPU time waits for memory ",
		element("small", { title: "95% sampling error" },
			`\u00b1${Math.ceil(100 * (data.heading.margin || 0))} \u00b7 ` +
			`${formatSeconds(report.stall_seconds)} of ${formatSeconds(report.cpu_seconds)}`));
}

/**
 * @param {string} selector
 * @param {string} label
 * @param {number} share
 * @param {string | null} href
 */
function segment(selector, label, share, href = null) {
	const title = `${label}: ${formatPercent(share)} of ${isTimed ? "CPU time" : measureName}`;

	return share > 0.002 && styled(
		element(selector, { href, title, tabindex: href && -1 },
			share > 0.04 && element("span", {}, label)),
		{ flex: `${share} 0 0` });
}

/** All of the CPU time, with the stall divided among the variables. */
function timeBar() {
	const stall = isTimed ? shareOfCpu(report.stall_seconds) : 1;
	const waiting = shareOfCpu(report.wait_seconds);
	const sampled = 1 - shareOfCpu(report.kernel_seconds);
	const unanalyzed = Math.min((report.unanalyzed_share || 0) * sampled, 1 - stall - waiting);
	const first = heaviest.slice(0, SEGMENTS)
		.filter(({ kind, share }) => kind !== "unknown" && share >= NOTABLE_SHARE / 2);
	const others = 1 - report.unknown_share - d3.sum(first.map(({ share }) => share));

	return element("div.time-bar", {},
		...first.map(({ name, share }) => segment("a.data", name, stall * share, variableHref(name))),
		segment("div.others", "other variables", stall * others),
		segment("div.others", "unknown data", stall * report.unknown_share),
		segment("div.code", "waiting in OpenMP, MPI or locks", waiting),
		segment("div.others", "unanalyzed", unanalyzed),
		segment("div.rest", "not stalled", 1 - stall - waiting - unanalyzed));
}

/** @param {Variable} variable */
function culprit(variable) {
	/* Of the notes, only the diagnoses and remedies are whole sentences. */
	const why = isDetailed(variable) &&
		variable.notes.flatMap(({ lines }) => lines).find((line) => line.endsWith("."));

	return element("a.culprit", { href: variableHref(variable.name), "data-key": `top ${variable.name}` },
		element("p.title", {},
			element("code", { title: variable.name }, variable.name),
			element("span", {}, element("strong", {}, formatPercent(variable.share)),
				` of ${measureName}`)),
		causeTags(variable),
		why ? element("p.why", {}, why) : null);
}

function cautions() {
	const { variable, under, remarks, page_remarks: pageRemarks } = data.heading;
	const count = report.warnings.length;
	const texts = [
		under && `Only what ran under ${under}.`,
		variable && `Only the variable ${variable} is listed.`,
		!report.complete && "This profile is incomplete.",
		remarks,
		pageRemarks,
		report.warnings[0],
	];

	return texts.some(Boolean) && element("div.caution", { role: "note" },
		...texts.map((text) => text && element("p", {}, text)),
		count > 1 && element("a", { href: hrefWith({ view: "run" }) },
			formatPlural(count - 1, "more warning")));
}

function overview() {
	const isRanked = data.heading.has_enough;
	const culprits = heaviest.slice(0, CULPRITS).filter(({ share }) => share >= NOTABLE_SHARE);

	return [
		verdict(),
		isRanked && timeBar(),
		note(`${data.heading.source}. Unknown data: ${formatPercent(report.unknown_share)} of ` +
			`${measureName}. Lost samples: ${formatCount(report.lost_samples)}.`),
		cautions(),
		isRanked && element("div.culprits", {}, ...culprits.map(culprit)),
		topFinding(),
	];
}

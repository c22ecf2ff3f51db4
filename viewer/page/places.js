/* A variable in the source: the lines that use it, contend for it and allocate it. */
/* exported folded, sourceCard, contentionCard, allocationCard */

const OPEN_ACCESSES = 6;

/** @param {Place} place */
function placeCaption(place) {
	return element("span.place", {}, element("b", {}, place.function), " ",
		element("span", { title: place.path }, formatPlace(place)));
}

/**
 * @param {string} summary
 * @param {Child[]} children
 */
function folded(summary, children) {
	return element("details", {}, element("summary", {}, summary), ...children);
}

/** @param {DetailedVariable["accesses"][0]} access */
function accessLine(access) {
	const facts = [
		access.field && `field ${access.field}`,
		access.latency_ns !== null && formatLatency(access.latency_ns),
		formatPlural(samplesOf(access), "sample"),
	];

	return element("div.access", {},
		element("span.meter", {}, formatPercent(access.share), bar(access.share)),
		element("div", {},
			access.source && element("code.source", {}, access.source),
			element("p", {}, placeCaption(access),
				element("span.note", {}, facts.filter(Boolean).join(" \u00b7 ")))));
}

/** @param {DetailedVariable} variable */
function sourceCard({ accesses, omitted_accesses: omitted, stall_seconds: stall }) {
	const lines = accesses.map(accessLine);
	const notable = accesses.filter(({ share }) => share >= NOTABLE_SHARE).length;
	const open = Math.max(Math.min(notable, OPEN_ACCESSES), 1);
	const rest = lines.slice(open);

	return card(!isTimed ? "Share by line" : stall ? "Stall by line" : "Time by line",
		!lines.length && note("No access of it was sampled."),
		...lines.slice(0, open),
		rest.length > 0 && folded(formatPlural(rest.length, "more line"), [
			...rest,
			omitted > 0 && note(`The JSON report has ${formatCount(omitted)} more.`),
		]));
}

/** @param {DetailedVariable} variable */
function contentionCard({ contention }) {
	return contention && contention.sides.length > 0 && card("The most contended cache line",
		dataTable(["Byte", "Holds", "Use", "Threads", "At"], contention.sides.map((side) => [
			String(side.byte_in_line),
			element("code", {}, side.variable, side.element !== null && `[${side.element}]`,
				side.field && `.${side.field}`),
			side.writes ? "written" : "read",
			side.threads.join(", "),
			placeCaption(side),
		])));
}

/** @param {Place[]} places */
function callPath(places) {
	return element("ol.path", {}, ...places.map((place) => element("li", {},
		placeCaption(place), place.source && element("code.source", {}, place.source))));
}

/** @param {DetailedVariable} variable */
function allocationCard({ kind, allocation_path: first, other_paths: others }) {
	return first.length > 0 && kind !== "stack" && card(kind === "heap" ? "Allocated" : "Mapped",
		callPath(first),
		...others.map(({ allocation_path: places, allocations, bytes }) => folded(
			`Another path: ${formatPlural(allocations || 0, "allocation")}, ${formatBytes(bytes)}`,
			[callPath(places)])));
}

/* All about the selected variable. */
/* exported variableDetail */

/** @param {Variable} variable */
function variableFacts(variable) {
	/** @type {[string, Child][]} */
	const facts = [
		[`Of all ${measureName}`, formatPercent(variable.share)],
		["Stall", formatSeconds(variable.stall_seconds)],
		["Latency", formatLatency(variable.latency_ns)],
		["Size", formatBytes(variable.bytes)],
		["Page faults", formatCount(variable.page_faults)],
		["Sharing", contentionLabel(variable) || variable.sharing || NOT_MEASURED],
		["Samples", formatCount(samplesOf(variable))],
	];

	if (isDetailed(variable) && variable.hitm_share !== null) {
		facts.push(["HITM", formatPercent(variable.hitm_share)],
			["TLB misses", formatPercent(variable.tlb_miss_share)]);
	}
	return factList(facts);
}

/** @param {Variable} variable */
function identity(variable) {
	const more = !isDetailed(variable) ? [] : [
		(variable.elements || 0) > 1 && formatPlural(variable.elements || 0, "element"),
		variable.allocations && formatPlural(variable.allocations, "allocation"),
	];

	return [...new Set([variable.kind, variable.type, ...more, variable.defined])]
		.filter(Boolean).join(" \u00b7 ");
}

/** @param {Variable} variable */
function detailHead(variable) {
	const { name } = variable;
	const notes = isDetailed(variable) ? variable.notes : [];

	return element("section.card.head", {},
		element("div.title", {},
			element("h2", {}, name),
			variable.share > 0 && element("a",
				{ href: hrefWith({ view: "flame", from: "", zoom: JSON.stringify([name]) }) },
				"Its callers \u2192")),
		note(identity(variable)),
		variableFacts(variable),
		samplesOf(variable) < data.limits.samples_to_rank &&
			element("p.caution", {}, "It has few samples, so its figures are rough."),
		notes.length > 0 && element("dl.notes", {}, ...notes.flatMap(({ topic, lines }) =>
			[element("dt", {}, topic), element("dd", {}, lines.join("\n"))])));
}

/** @param {Variable | undefined} variable */
function variableDetail(variable) {
	if (!variable) {
		return [card("No variable", note(chosen("variable")
			? `This report has none called ${chosen("variable")}.` : "None is listed."))];
	}
	if (!isDetailed(variable)) {
		return [detailHead(variable), card("Details", note(
			`To stay small, this page has details of the first ${formatCount(report.variables.length)} ` +
			"variables. Those of this one come with: memwhere report --format html --variable NAME"))];
	}
	return [
		detailHead(variable),
		contentionCard(variable),
		sourceCard(variable),
		layoutCard(variable),
		...chartCards(variable),
		allocationCard(variable),
	];
}

/* What `memwhere advise` finds. */
/* exported topFinding, adviceView */

const NEEDS = {
	samples: "enough time samples", mpi: "run --mpi", openmp: "run --openmp", probes: "run --probe",
};

/** @param {Finding} finding */
function findingSubject({ variable, field, construct }) {
	const rest = [field && `field ${field}`, construct].filter(Boolean).join(", ");

	return element("code", {},
		variable && (variableCalled(variable) ? element("a", { href: variableHref(variable) }, variable)
			: variable),
		variable && rest && ", ", rest);
}

/** @param {Finding} finding */
function findingCard(finding) {
	/** @type {[string, Child][]} */
	const facts = [
		["Where", finding.function && element("div", {},
			element("span.place", {}, element("b", {}, finding.function), " ", formatPlace(finding)),
			finding.source && element("code.source", {}, finding.source))],
		["Ranks", report.ranks > 1 && `${finding.coarse_ranks ? "among " : ""}${finding.ranks}`],
		["Evidence", finding.evidence],
		["Advice", finding.advice],
		["Confidence", finding.confidence < 1 && formatPercent(finding.confidence)],
	];

	return element("section.card.finding", { "aria-label": finding.property },
		element("div.title", {},
			element("h3", {}, finding.property, " ", findingSubject(finding)),
			element("span.note", {}, element("strong", {}, formatPercent(finding.severity)), " of CPU time")),
		element("dl.notes", {}, ...facts.flatMap(([term, value]) =>
			value ? [element("dt", {}, term), element("dd", {}, value)] : [])));
}

function topFinding() {
	const [first, ...others] = data.advice ? data.advice.findings : [];

	return Boolean(first) && element("p.top-finding", {},
		element("b", {}, first.property), " ", findingSubject(first),
		` costs ${formatPercent(first.severity)} of CPU time. ${first.advice || ""} `,
		element("a", { href: hrefWith({ view: "advice" }), "data-key": "top finding" },
			others.length ? `All ${formatPlural(others.length + 1, "finding")}` : "The evidence"));
}

function adviceView() {
	const { findings, threshold, untested } = /** @type {Advice} */ (data.advice);

	return [
		...findings.map(findingCard),
		!findings.length && card("No finding",
			note(`Nothing that was tested costs ${formatPercent(threshold)} of the CPU time.`)),
		...Object.entries(NEEDS).map(([need, remedy]) => {
			const names = untested.filter(({ needs }) => needs.some((each) => each === need))
				.map(({ property }) => property);

			return names.length > 0 && note(`Not tested, for lack of ${remedy}: ${names.join(", ")}.`);
		}),
	];
}

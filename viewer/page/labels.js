/* The short marks that stand for a variable's level, pattern and sharing in several views. */
/* exported levelBar, levelLegend, levelKey, contentionLabel, patternLabel, causeTags, samplesOf */

const LEVEL_TITLES = { l1: "L1", l2: "L2", l3: "L3", dram: "DRAM", remote: "remote" };

/** @param {Variable} variable */
function measuredLevels({ levels }) {
	return Object.entries(LEVEL_TITLES)
		.map(([key, title]) => ({
			key,
			title: key === "l1" && levels.l2 === null ? "L1/2" : title,
			share: levels[key] || 0,
		}))
		.filter(({ share }) => share > 0);
}

/** @param {Variable} variable */
function levelBar(variable) {
	const levels = measuredLevels(variable);
	const text = levels.map(({ title, share }) => `${title} ${formatPercent(share)}`).join(", ") ||
		"not measured";

	return element("span.bar", { role: "img", title: text, "aria-label": text },
		...levels.map(({ key, share }) =>
			styled(element(`span.${key}`), { width: `${100 * share}%` })));
}

/** @param {Variable} variable */
function levelLegend(variable) {
	return element("p.legend", {}, ...measuredLevels(variable).map(({ key, title, share }) =>
		element("span", {}, element(`i.${key}`), `${title} ${formatPercent(share)}`)));
}

function levelKey() {
	return Object.entries(LEVEL_TITLES).map(([key, title]) =>
		element("span", {}, element(`i.${key}`), title));
}

/** @param {Variable} variable */
function contentionLabel({ sharing }) {
	return sharing === "true" || sharing === "false" ? `${sharing} sharing` : null;
}

/** @param {Variable} variable */
function patternLabel(variable) {
	const { pattern, stride_bytes: stride } = variable;

	return contentionLabel(variable) || (pattern === "strided" && stride ? `stride ${stride}` : pattern);
}

/** @param {Variable} variable */
function causeTags(variable) {
	const { level, latency_ns: latency, bytes } = variable;
	const tags = [
		patternLabel(variable),
		level && `from ${level}`,
		latency !== null && `${formatLatency(latency)} a load`,
		bytes !== null && formatBytes(bytes),
	];

	return element("p.tags", {}, ...tags.map((tag) => tag && element("span", {}, tag)));
}

/**
 * How many samples its share rests on.
 * @param {Amounts} amounts
 */
function samplesOf(amounts) {
	return isTimed ? amounts.time_samples : amounts.access_samples;
}

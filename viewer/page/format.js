/* Figures as text, rounded as in the text report. Null is never shown as 0. */
/* exported NOT_MEASURED, formatCount, formatPlural, formatBytes, formatSeconds, formatPercent,
   formatDuration, formatLatency, formatPlace */

const NOT_MEASURED = "\u2013";

/** @param {number | null} count */
function formatCount(count) {
	return count === null ? NOT_MEASURED : d3.format(",.0f")(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatPlural(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {number | null} bytes */
function formatBytes(bytes) {
	const units = ["B", "kB", "MB", "GB", "TB", "PB", "EB"];
	let unit = 0;

	if (bytes === null) return NOT_MEASURED;
	for (; bytes >= 999.5; unit++) bytes /= 1000;
	return `${bytes.toFixed(unit && bytes < 9.95 ? 1 : 0)} ${units[unit]}`;
}

/** @param {number | null} seconds */
function formatSeconds(seconds) {
	if (seconds === null) return NOT_MEASURED;
	if (seconds > 0 && seconds < 0.005) return "<0.01 s";
	return `${d3.format(`,.${seconds < 9.995 ? 2 : seconds < 999.95 ? 1 : 0}f`)(seconds)} s`;
}

/**
 * For axes, which span milliseconds or days.
 * @param {number} seconds
 */
function formatDuration(seconds) {
	const digits = d3.format(",.3~r");

	return !seconds ? "0" : seconds < 1 ? `${digits(1000 * seconds)} ms` : `${digits(seconds)} s`;
}

/** @param {number | null} share */
function formatPercent(share) {
	if (share === null) return NOT_MEASURED;
	return share > 0 && share < 0.005 ? "<1%" : `${(100 * share).toFixed(0)}%`;
}

/** @param {number | null} nanoseconds */
function formatLatency(nanoseconds) {
	return nanoseconds === null ? NOT_MEASURED : `${nanoseconds.toFixed(0)} ns`;
}

/** @param {Place | Timer} place */
function formatPlace(place) {
	return place.file && place.line ? `${place.file}:${place.line}` : "";
}

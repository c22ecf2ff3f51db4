/* The report's data, and what several views derive from it. */
/* exported NOTABLE_SHARE, data, report, variables, variableCalled, isDetailed, isTimed, measureName,
   heaviest */

const NOTABLE_SHARE = 0.02;

/** @type {PageData} */
const data = JSON.parse(elementById("data").textContent || "");
const report = data.report;

/** @type {Variable[]} In the order of the report's --sort. */
const variables = [
	...report.variables,
	...data.brief_variables.map((values) => {
		/** @type {any} */
		const variable = {};
		data.brief_keys.forEach((key, i) => (variable[key] = values[i]));
		return variable;
	}),
];

const variablesByName = new Map(variables.map((variable) => [variable.name, variable]));

/** Those with a share, the largest first. */
const heaviest = variables.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);

/** False for an imported recording. */
const isTimed = report.cpu_seconds !== null;

/** What the shares are of. */
const measureName = isTimed ? "stall"
	: variables.some((variable) => variable.latency_ns !== null) ? "latency" : "samples";

/** @param {string} name */
function variableCalled(name) {
	return variablesByName.get(name);
}

/**
 * @param {Variable} variable
 * @returns {variable is DetailedVariable}
 */
function isDetailed(variable) {
	return "accesses" in variable;
}

/* The variables, sorted and searched. Only the rows asked for become elements. */
/* exported variableTable, listedVariables, selectedVariable */

const PAGE_ROWS = 50;

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(variable: Variable) => string | number | null} value To sort by.
 * @property {(variable: Variable) => Child[]} cell
 * @property {boolean} [isText] Text is first sorted upwards, and numbers downwards.
 */

/**
 * Long names tend to differ in their last member, so they are cut before it.
 * @param {string} name
 */
function tailStart(name) {
	return Math.max(name.search(/(->|::|[.%])\w{1,14}\W{0,2}$/), 0) || name.length;
}

/** @type {Column[]} */
const COLUMNS = [
	{
		key: "name", title: "Variable", isText: true, value: ({ name }) => name,
		cell: ({ name, defined }) => [
			element("a", { href: variableHref(name), title: name, "data-key": `row ${name}` },
				...[name.slice(0, tailStart(name)), name.slice(tailStart(name))]
					.map((part) => element("span", {}, part))),
			element("small", {}, defined),
		],
	},
	{
		key: "share", title: isTimed ? "Stall" : "Share", value: ({ share }) => share,
		cell: ({ share }) => [element("span.meter", {}, formatPercent(share), bar(share))],
	},
	{
		key: "level", title: "From",
		value: ({ levels }) => levels.dram === null ? null
			: (levels.l3 || 0) / 4 + levels.dram + 2 * (levels.remote || 0),
		cell: (variable) => [
			element("span.meter", {}, variable.level || NOT_MEASURED, levelBar(variable)),
		],
	},
	{
		key: "latency", title: "Latency", value: (variable) => variable.latency_ns,
		cell: (variable) => [formatLatency(variable.latency_ns)],
	},
	{
		key: "bytes", title: "Size", value: ({ bytes }) => bytes,
		cell: ({ bytes }) => [formatBytes(bytes)],
	},
	{
		key: "pattern", title: "Pattern", isText: true, value: patternLabel,
		cell: (variable) => [patternLabel(variable) || NOT_MEASURED],
	},
];

/** With no column, the order is the report's own. */
function chosenOrder() {
	const sort = chosen("sort");

	return {
		column: COLUMNS.find(({ key }) => key === sort.replace(/^-/, "")),
		isDescending: sort.startsWith("-"),
	};
}

function listedVariables() {
	const words = chosen("search").toLowerCase().split(/\s+/).filter(Boolean);
	const { column, isDescending } = chosenOrder();
	const found = !words.length ? variables : variables.filter((variable) => {
		const { name, kind, type, defined } = variable;
		const text = [name, kind, type, defined, patternLabel(variable)].join(" ").toLowerCase();

		return words.every((word) => text.includes(word));
	});

	if (!column) return found;

	const compare = column.isText ? new Intl.Collator("en", { numeric: true }).compare : d3.ascending;
	/* What was not measured comes last either way. */
	return [
		...found.filter((variable) => column.value(variable) !== null)
			.sort((a, b) => (isDescending ? -1 : 1) * compare(column.value(a), column.value(b))),
		...found.filter((variable) => column.value(variable) === null),
	];
}

/** @param {Variable[]} listed */
function selectedVariable(listed) {
	return chosen("variable") ? variableCalled(chosen("variable")) : listed[0];
}

/** @param {Column} column */
function columnHeading(column) {
	const order = chosenOrder();
	const isSorted = order.column === column;
	const goesDown = isSorted ? !order.isDescending : !column.isText;
	const href = hrefWith({ sort: `${goesDown ? "-" : ""}${column.key}` });

	return element(`th.${column.key}`,
		{ scope: "col", "aria-sort": !isSorted ? null : order.isDescending ? "descending" : "ascending" },
		element("a", { href, "data-key": `sort ${column.key}` }, column.title));
}

/**
 * @param {Variable} variable
 * @param {boolean} isSelected
 */
function variableRow(variable, isSelected) {
	return element("tr", { "aria-current": isSelected ? "true" : null },
		...COLUMNS.map(({ key, cell }) => element(`td.${key}`, {}, ...cell(variable))));
}

/** @param {Variable[]} listed */
function variableTable(listed) {
	const selected = selectedVariable(listed);
	const rows = Math.max(Number(chosen("rows")) || 0, PAGE_ROWS);
	const shown = listed.slice(0, rows);
	const total = data.heading.variable_count;

	if (selected && !shown.includes(selected) && listed.includes(selected)) shown.push(selected);
	return [
		element("table", {},
			element("thead", {}, element("tr", {}, ...COLUMNS.map(columnHeading))),
			element("tbody", {}, ...shown.map((variable) => variableRow(variable, variable === selected)))),
		element("p.note", { role: "status" },
			`${formatCount(shown.length)} of ${formatPlural(listed.length, "variable")}`,
			listed.length < total && `, out of ${formatCount(total)} in all`,
			listed.length > rows && element("a.more",
				{ href: hrefWith({ rows: String(4 * rows) }), "data-key": "more" }, "Show more")),
	];
}

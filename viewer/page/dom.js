/* Builds elements. Strings only ever become text nodes, so no name or source line is markup. */
/* exported element, elementById, styled, bar, card, note, factList, dataTable */

/** @typedef {Node | string | null | false} Child */

/**
 * @param {string} selector A tag and its classes, as "span.name.hot".
 * @param {Record<string, string | number | null>} attributes Null ones are left out.
 * @param {...Child} children
 */
function element(selector, attributes = {}, ...children) {
	const [tag, ...classes] = selector.split(".");
	const result = document.createElement(tag);

	result.classList.add(...classes);
	for (const [name, value] of Object.entries(attributes)) {
		if (value !== null) result.setAttribute(name, String(value));
	}
	for (const child of children) {
		if (child) result.append(child);
	}
	return result;
}

/** @param {string} id */
function elementById(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * The content security policy forbids style attributes, but not this.
 * @param {HTMLElement} target
 * @param {Record<string, string | number>} properties
 */
function styled(target, properties) {
	for (const [name, value] of Object.entries(properties)) {
		target.style.setProperty(name, String(value));
	}
	return target;
}

/** @param {number} share */
function bar(share) {
	return element("span.bar", {}, styled(element("span.data"), { width: `${100 * share}%` }));
}

/**
 * @param {string} title
 * @param {...Child} children
 */
function card(title, ...children) {
	return element("section.card", { "aria-label": title }, element("h3", {}, title), ...children);
}

/** @param {string} text */
function note(text) {
	return element("p.note", {}, text);
}

/** @param {[string, Child][]} facts */
function factList(facts) {
	return element("dl.facts", {}, ...facts.map(([term, value]) =>
		element("div", {}, element("dt", {}, term), element("dd", {}, value))));
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
function dataTable(headings, rows) {
	return element("table.plain", {},
		element("tr", {}, ...headings.map((heading) => element("th", {}, heading))),
		...rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
}

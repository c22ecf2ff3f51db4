/* All that the reader has chosen is in the URL's fragment, so every view has a link. */
/* exported chosen, hrefWith, choose, variableHref */

/** @param {string} key */
function chosen(key) {
	return new URLSearchParams(location.hash.slice(1)).get(key) || "";
}

/** @param {Record<string, string>} changes An empty value stands for the default. */
function hrefWith(changes) {
	const choices = new URLSearchParams(location.hash.slice(1));

	for (const [key, value] of Object.entries(changes)) {
		if (value) choices.set(key, value);
		else choices.delete(key);
	}
	/* An empty fragment would scroll to the top. */
	return `#${choices.toString() || "view=variables"}`;
}

/**
 * Leaves no entry in the history, as suits typing and arrow keys.
 * @param {Record<string, string>} changes
 */
function choose(changes) {
	location.replace(hrefWith(changes));
}

/** @param {string} name */
function variableHref(name) {
	return hrefWith({ view: "", variable: name });
}

/* Draws the view that the URL names, and answers the keyboard. */

const VIEWS = {
	variables: "Variables", flame: "Flame graph", run: "About this run", ...hasTimers && { timers: "Timers" },
	...data.advice && { advice: "Advice" },
};
const searchBox = /** @type {HTMLInputElement} */ (elementById("search"));
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let revealed = "";

/**
 * @param {string} id
 * @param {Child[]} children
 */
function fill(id, children) {
	elementById(id).replaceChildren(...children.flatMap((child) => child || []));
}

function chosenView() {
	return Object.keys(VIEWS).find((view) => view === chosen("view")) || "variables";
}

function isDark() {
	return chosen("theme") ? chosen("theme") === "dark" : prefersDark.matches;
}

function otherTheme() {
	return { theme: isDark() ? "light" : "dark" };
}

/** @param {string} view */
function drawHeader(view) {
	document.documentElement.dataset.theme = isDark() ? "dark" : "light";
	fill("views", [
		...Object.entries(VIEWS).map(([key, title]) => element("a", {
			href: hrefWith({ view: key }), "data-key": key, "aria-current": key === view ? "page" : null,
		}, title)),
		element("a", { href: hrefWith(otherTheme()), "data-key": "theme" }, isDark() ? "Light" : "Dark"),
	]);
}

/** Brings a newly chosen variable's row and details into sight. */
function revealVariable() {
	const name = chosenView() === "variables" ? chosen("variable") : "";

	if (name && name !== revealed) {
		for (const target of document.querySelectorAll("#table [aria-current], #detail .head")) {
			target.scrollIntoView({ block: "nearest" });
		}
	}
	revealed = name;
}

function drawVariables() {
	const listed = listedVariables();

	if (searchBox.value !== chosen("search")) searchBox.value = chosen("search");
	fill("overview", overview());
	fill("table", variableTable(listed));
	fill("detail", variableDetail(selectedVariable(listed)));
}

/**
 * Drawing replaces the links, so the focus goes to the one that has taken the place of its own.
 * @param {string | null} key
 */
function restoreFocus(key) {
	const row = document.querySelector("#table [aria-current] a");
	const target = key && key.startsWith("row ") ? row
		: [...document.querySelectorAll("[data-key]")].find((link) => link.getAttribute("data-key") === key);

	if (target instanceof HTMLElement) target.focus({ preventScroll: target !== row });
}

function draw() {
	const view = chosenView();
	const focused = document.activeElement && document.activeElement.getAttribute("data-key");

	drawHeader(view);
	elementById("variables").hidden = view !== "variables";
	fill("other", view === "flame" ? flameView() : view === "run" ? runView()
		: view === "timers" ? timersView() : view === "advice" ? adviceView() : []);
	if (view === "variables") drawVariables();
	restoreFocus(focused);
	revealVariable();
	document.body.dataset.drawn = location.hash;
}

/** @param {number} step */
function selectNeighbour(step) {
	const listed = listedVariables();
	const selected = selectedVariable(listed);
	const next = listed[selected ? listed.indexOf(selected) + step : 0];

	if (next) choose({ view: "", variable: next.name });
}

/**
 * @param {string} key
 * @param {Element} target
 * @returns {(() => void) | undefined}
 */
function actionOf(key, target) {
	const view = Object.keys(VIEWS)[Number(key) - 1];
	const inTable = Boolean(target.closest("#table"));
	const focusRow = () => restoreFocus("row ");

	if (target === searchBox) return key === "Enter" || key === "ArrowDown" ? focusRow : undefined;
	if (view) return () => choose({ view });
	if (key === "t") return () => choose(otherTheme());
	if (key === "j" || (inTable && key === "ArrowDown")) return () => selectNeighbour(1);
	if (key === "k" || (inTable && key === "ArrowUp")) return () => selectNeighbour(-1);
	if (key !== "/") return undefined;
	return () => {
		choose({ view: "" });
		draw();
		searchBox.select();
	};
}

document.addEventListener("keydown", (event) => {
	const { key, target } = event;

	if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;

	const action = actionOf(key, target);

	if (action) action();
	if (action || moveInFlame(target, key)) event.preventDefault();
});
elementById("table").addEventListener("click", ({ target }) => {
	const row = target instanceof Element && !target.closest("a") && target.closest("tbody tr");
	const link = row && row.querySelector("a");

	if (link) link.click();
});
searchBox.addEventListener("input", () => choose({ search: searchBox.value, variable: "", rows: "" }));
prefersDark.addEventListener("change", draw);
addEventListener("hashchange", draw);

document.title = `${report.command || "Profile"} \u2013 memwhere`;
fill("command", [
	element("code", { title: report.command }, report.command), element("span", {}, runFacts()),
]);
fill("levels", levelKey());
draw();

// The console's only script. The server draws every page; this makes changes
// through /api, draws the page again when something happens, and adds keys.
// Markup asks for all of it with data attributes, which each section names.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */
/** @typedef {Record<string, any>} JSONObject */

/** @type {<T extends Element = HTMLElement>(selector: string, root?: ParentNode) => T[]} */
const all = (selector, root = document) => /** @type {any} */ ([...root.querySelectorAll(selector)]);

/** @type {<T extends Element = HTMLElement>(selector: string, root?: ParentNode) => T} */
const one = (selector, root = document) => /** @type {any} */ (root.querySelector(selector));

/** @param {Event} event */
const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

// Notices

let noticeTimer = 0;

/**
 * Shows a notice. Good news leaves by itself; a failure stays until it is read.
 * @param {"good" | "bad"} tone
 * @param {string} message
 * @param {string} [remedy]
 */
function notify(tone, message, remedy = "") {
	const note = one("#notice .note");
	note.className = `note ${tone}`;
	one("b", note).textContent = message;
	one("p", note).textContent = remedy;
	one("p", note).hidden = !remedy;
	note.hidden = false;
	clearTimeout(noticeTimer);
	if (tone === "good") noticeTimer = setTimeout(() => (note.hidden = true), 4000);
}

// Drawing again. <main> may name a stream of events in data-stream, and an
// interval in data-every. An element with data-keep is left as it is.

/**
 * Makes a node like a newer one, and touches only what differs, so that focus,
 * selections, typed text and unfolded steps stay.
 * @param {ChildNode} node
 * @param {ChildNode} next
 */
function morph(node, next) {
	if (node.isEqualNode(next)) return;
	if (!(node instanceof Element && next instanceof Element)) {
		node.nodeValue = next.nodeValue;
		return;
	}
	if (node.hasAttribute("data-keep")) return;
	for (const name of new Set([...node.getAttributeNames(), ...next.getAttributeNames()])) {
		const value = next.getAttribute(name);
		if (name === "open" || name === "aria-busy" || value === node.getAttribute(name)) continue;
		if (value === null) node.removeAttribute(name);
		else node.setAttribute(name, value);
	}
	/** @param {Node} n */
	const keyOf = (n) => (n instanceof Element ? `${n.nodeName}#${n.id}` : n.nodeName);
	const spare = Map.groupBy(node.childNodes, keyOf);
	const wanted = [...next.childNodes].map((child) => {
		const old = spare.get(keyOf(child))?.shift();
		if (old) morph(old, child);
		return old ?? child;
	});
	for (const child of [...spare.values()].flat()) child.remove();
	let at = node.firstChild;
	for (const child of wanted) {
		if (child === at) at = at.nextSibling;
		else node.insertBefore(child, at);
	}
}

async function draw() {
	const response = await fetch(location.href).catch(() => undefined);
	const page = await response?.text().catch(() => undefined);
	one("#offline").hidden = page !== undefined;
	if (response?.status === 401) return location.reload();
	if (!response?.ok || !page) return;
	const next = new DOMParser().parseFromString(page, "text/html");
	const following = one("[data-follow]") && scrollY > 0 && innerHeight + scrollY > document.body.scrollHeight - 80;
	for (const part of ["main", "#sections"]) morph(one(part), one(part, next));
	document.title = next.title;
	if (following) scrollTo(0, document.body.scrollHeight);
}

let drawing = false;
let outdated = false;

/** Draws the page at once. Whatever happens meanwhile is drawn once more, after a rest. */
async function refresh() {
	outdated = true;
	if (drawing) return;
	drawing = true;
	try {
		while (outdated) {
			outdated = false;
			await draw();
			await new Promise((rested) => setTimeout(rested, 50));
		}
	} finally {
		drawing = false;
		watch();
	}
}

/** @type {EventSource | undefined} */
let stream;
let pollTimer = 0;

/** Waits for what <main> asks. A hidden tab holds none of a browser's few connections. */
function watch() {
	/** @type {DOMStringMap} */
	const wanted = document.hidden ? {} : one("main").dataset;
	clearTimeout(pollTimer);
	if (wanted.every) pollTimer = setTimeout(refresh, 1000 * Number(wanted.every));
	if (!wanted.stream || stream?.readyState === EventSource.CLOSED) {
		stream?.close();
		stream = undefined;
	} else if (!stream) {
		stream = new EventSource(wanted.stream);
		stream.addEventListener("message", refresh);
		stream.addEventListener("done", () => {
			stream?.close();
			refresh();
		});
	}
}

document.addEventListener("visibilitychange", () => (!document.hidden && one("main").dataset.every ? refresh() : watch()));
addEventListener("pageshow", (event) => event.persisted && refresh());

// Changes. A button with data-api="METHOD /path" sends the fields of its form.
// It may ask data-confirm first, and afterwards say data-done or go to
// data-then, in which {name} stands for a field of the answer.

/**
 * Reads a form as JSON. A name is a path with dots, and ends in [] for a list.
 * An empty field is left out, unless it has data-always.
 * @param {HTMLFormElement | null} form
 */
function fieldsOf(form) {
	/** @type {JSONObject} */
	const body = {};
	for (const field of form ? /** @type {Field[]} */ (all("[name]:enabled", form)) : []) {
		const unticked = field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type) && !field.checked;
		if (unticked || (field.value === "" && !("always" in field.dataset))) continue;
		// A select with data-flag sets the flag that its choice names.
		const path = ("flag" in field.dataset ? field.name.replace(/\w+$/, field.value) : field.name).split(".");
		const last = /** @type {string} */ (path.pop());
		const holder = path.reduce((outer, key, i) => (outer[key] ??= /^\d+$/.test(path[i + 1] ?? last) ? [] : {}), body);
		if (last.endsWith("[]")) {
			(holder[last.slice(0, -2)] ??= []).push(...field.value.split(",").map((item) => item.trim()).filter(Boolean));
		} else if (field.type === "number") {
			holder[last] = field.dataset.scale ? Math.round(Number(field.value) * Number(field.dataset.scale)) : Number(field.value);
		} else {
			holder[last] = field.type === "checkbox" || "flag" in field.dataset ? true : field.value;
		}
	}
	return body;
}

/**
 * Calls the API. A failure is shown, and gives no answer.
 * @param {string} route
 * @param {JSONObject} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<JSONObject | undefined>}
 */
async function call(route, body, headers) {
	const [method, path] = route.split(" ");
	const response = await fetch(path, {
		method,
		headers: { "Content-Type": "application/json", "X-CSRF-Token": localStorage.getItem("reins_csrf") ?? "", ...headers },
		body: body && JSON.stringify(body),
	}).catch(() => notify("bad", "Reins does not answer", "Start it again with reins ui."));
	if (!response) return undefined;
	const answer = await response.json().catch(() => ({}));
	if (response.ok) return answer;
	if (path !== "/api/session" && (response.status === 401 || answer.error_code === "csrf_failed")) location.assign("/signin");
	notify("bad", answer.error ?? response.statusText, answer.remediation);
	return undefined;
}

/**
 * @param {string} question
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
function confirmed(question, verb) {
	const dialog = /** @type {HTMLDialogElement} */ (one("#confirm"));
	one("p", dialog).textContent = question;
	one("[value=yes]", dialog).textContent = verb;
	dialog.returnValue = "";
	dialog.showModal();
	return new Promise((answer) => dialog.addEventListener("close", () => answer(dialog.returnValue === "yes"), { once: true }));
}

/** @param {HTMLButtonElement} button */
async function change(button) {
	const { api = "", confirm, done, then } = button.dataset;
	const holder = button.form ?? /** @type {HTMLElement} */ (button.parentElement);
	if (holder.ariaBusy || (confirm && !(await confirmed(confirm, button.innerText)))) return;
	holder.ariaBusy = "true";
	one("#notice .note").hidden = true;
	const answer = await call(api, api.startsWith("DELETE") ? undefined : fieldsOf(button.form));
	const next = answer?.status === "pending_approval" ? "/approvals/{approval_id}" : then;
	if (answer && next) {
		// It stays busy until the next page is there, so a second click starts nothing.
		addEventListener("pagehide", () => (holder.ariaBusy = null), { once: true });
		return location.assign(next.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(answer[name])));
	}
	if (answer) {
		button.form?.closest("details")?.removeAttribute("open");
		await draw();
		if (button.form?.isConnected) button.form.reset();
		if (done) notify("good", done);
		if (document.activeElement === document.body) one("main").focus({ preventScroll: true });
		watch();
	}
	holder.ariaBusy = null;
}

/** @param {JSONObject} credential */
async function signIn(credential) {
	const session = await call("POST /api/session", credential);
	if (!session) return;
	localStorage.setItem("reins_csrf", session.csrf_token);
	if (location.pathname === "/signin") location.replace("/");
	else location.reload();
}

document.addEventListener("submit", (event) => {
	const form = /** @type {HTMLFormElement} */ (event.target);
	if (form.id === "signin") signIn(fieldsOf(form));
	else if (event.submitter?.dataset.api) change(/** @type {HTMLButtonElement} */ (event.submitter));
	else return;
	event.preventDefault();
});

document.addEventListener("click", (event) => {
	const button = targetOf(event).closest("button");
	if (button?.dataset.api && !button.form) change(button);
	else if (button?.dataset.does) actions[button.dataset.does]();
});

// The launch form. A part shows in the modes that data-modes lists, if the
// chosen harnesses have what data-needs names, and with data-edits only when
// files may be edited. A hidden part sends nothing.

/** @param {HTMLFormElement} form */
function fitLaunch(form) {
	const mode = /** @type {HTMLInputElement} */ (one("[data-mode]:checked", form)).dataset.mode ?? "";
	/** @param {HTMLElement} part */
	const inMode = (part) => part.closest("[data-modes]")?.getAttribute("data-modes")?.split(" ").includes(mode) ?? true;
	const chosen = all("[data-can]:checked", form).filter(inMode);
	/** @param {string} need */
	const able = (need) => chosen.every((harness) => harness.dataset.can?.split(" ").includes(need));
	for (const option of /** @type {HTMLOptionElement[]} */ (all("option[data-needs]", form))) {
		option.hidden = option.disabled = !able(option.dataset.needs ?? "");
		if (option.disabled) option.selected = false;
	}
	const edits = mode === "race" || /** @type {Field[]} */ (all("[data-flag]", form)).some((files) => inMode(files) && files.value);
	for (const part of all(":is([data-modes], [data-needs], [data-edits]):not(option)", form)) {
		const { needs, edits: onlyEdits } = part.dataset;
		part.hidden = !inMode(part) || (needs !== undefined && !able(needs)) || (onlyEdits !== undefined && !edits);
	}
	for (const field of /** @type {Field[]} */ (all("[name], button", form))) field.disabled = Boolean(field.closest("[hidden], [data-unready]"));
	for (const button of /** @type {HTMLButtonElement[]} */ (all("button[data-api]", form))) button.type = button.hidden ? "button" : "submit";
	/** @type {Field} */ (one("[name=verify]", form)).required = mode === "race";
	/** @type {Field} */ (one("[name=kind]", form)).value = mode === "run" ? "" : mode;
	one("[name=model]", form).setAttribute("list", `models-${chosen[0]?.getAttribute("value")}`);
}

/**
 * Marks the harnesses that cannot run here, and suggests the models of the rest.
 * Finding out starts each vendor's program, so it waits until the form is used.
 * @param {HTMLFormElement} form
 */
async function inspectHarnesses(form) {
	for (const harness of (await call("GET /api/harnesses"))?.harnesses ?? []) {
		const models = Object.assign(document.createElement("datalist"), { id: `models-${harness.name}` });
		models.append(...(harness.models ?? []).map((/** @type {string} */ name) => new Option(name)));
		form.append(models);
		for (const choice of harness.ready ? [] : all(`[data-can][value="${CSS.escape(harness.name)}"]:not(:checked)`, form)) {
			choice.toggleAttribute("data-unready", true);
			choice.toggleAttribute("disabled", true);
			if (choice instanceof HTMLOptionElement) choice.append(" (not set up)");
		}
	}
}

/** Suggests the models that the chosen harness's service lists, beside its own. */
async function fetchModels() {
	const field = /** @type {HTMLInputElement} */ (one("form.launch [name=model]"));
	const harness = /** @type {Field} */ (one("form.launch select[name=harness]")).value;
	if (!field.list) return notify("bad", "There is no harness to ask", "Choose one that is set up.");
	const suggestions = field.list;
	const answer = await call(`GET /api/models?live=true&harness=${encodeURIComponent(harness)}`);
	if (!answer) return;
	suggestions.replaceChildren(...answer.models.map((/** @type {JSONObject} */ model) => new Option(model.name)));
	notify("good", `Models of ${harness}: ${answer.models.length}`);
	field.focus();
}

// Keys

/** @type {Record<string, () => void>} */
const actions = {
	theme() {
		const { dataset } = document.documentElement;
		const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
		dataset.theme = dark ? "light" : "dark";
		document.cookie = `reins_theme=${dataset.theme}; path=/; max-age=31536000; samesite=strict`;
	},
	models: fetchModels,
	help: () => /** @type {HTMLDialogElement} */ (one("#help"))?.showModal(),
	dismiss: () => void (one("#notice .note").hidden = true),
};

/** @param {number} by */
function moveFocus(by) {
	const items = all("main .item, main .steps summary, main .file > summary").filter((item) => item.checkVisibility());
	const at = items.findIndex((item) => item === document.activeElement);
	items[at < 0 ? 0 : at + by]?.focus();
}

/**
 * Focuses a field of this page, or else goes to the page that has it.
 * @param {string} selector
 * @param {string} address
 */
const focusOr = (selector, address) => (one(selector) ? one(selector).focus() : location.assign(address));

/** @type {Record<string, () => void>} */
const keys = {
	"?": actions.help,
	t: actions.theme,
	j: () => moveFocus(1),
	k: () => moveFocus(-1),
	n: () => focusOr("#task", "/#task"),
	"/": () => focusOr("#search", "/memory#search"),
};

let lastKey = "";

document.addEventListener("keydown", (event) => {
	const target = targetOf(event);
	if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) {
		const form = target.closest("form");
		return form ? one("button:enabled", form)?.click() : undefined;
	}
	const typing = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
	if (event.key === "Escape") return typing ? target.blur() : actions.dismiss();
	if (typing || event.metaKey || event.ctrlKey || event.altKey || one("dialog[open]") || localStorage.getItem("reins_keys")) return;
	const link = all("a[data-key]").find((a) => a.dataset.key === (lastKey === "g" ? `g ${event.key}` : event.key));
	const tab = /^[1-9]$/.test(event.key) ? all(".tabs a")[Number(event.key) - 1] : undefined;
	const act = link ?? tab ? () => (link ?? tab)?.click() : keys[event.key];
	lastKey = event.key;
	if (!act) return;
	event.preventDefault();
	act();
});

// Start

const keysSwitch = /** @type {HTMLInputElement | null} */ (one("#keys"));
if (keysSwitch) {
	keysSwitch.checked = !localStorage.getItem("reins_keys");
	keysSwitch.addEventListener("change", () => localStorage.setItem("reins_keys", keysSwitch.checked ? "" : "off"));
}

for (const form of /** @type {HTMLFormElement[]} */ (all("form.launch"))) {
	fitLaunch(form);
	form.addEventListener("change", () => fitLaunch(form));
	form.addEventListener("focusin", () => inspectHarnesses(form), { once: true });
}

if (location.pathname === "/signin" && location.hash) {
	const ticket = location.hash.slice(1);
	history.replaceState(null, "", "/signin");
	signIn({ ticket });
}
watch();

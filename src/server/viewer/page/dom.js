// Building the page. Strings only ever become text nodes, so no name can turn into markup.

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @type {(className: string, onClick: () => void, ...children: (Node | string)[]) => HTMLElement} */
export function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

/** @type {(colour: string) => HTMLElement} */
export function swatch(colour) {
  const made = element("i", "swatch");
  made.style.background = colour;
  return made;
}

/** @type {(rows: [string, Node | string | false][]) => HTMLElement} Rows whose value is false are left out. */
export function facts(rows) {
  const cells = rows.flatMap(([name, value]) => (value ? [element("dt", "", name), element("dd", "", value)] : []));
  return element("dl", "", ...cells);
}

/**
 * Replaces what an element holds, unless that says the same, so that its text can be selected and its buttons pressed.
 * @type {(parent: Element, nodes: Node[]) => void}
 */
export function fill(parent, nodes) {
  if (parent.textContent !== nodes.map((node) => node.textContent).join("")) parent.replaceChildren(...nodes);
}

/** @type {(parent: Element, children: Element[]) => void} Moves no child that is in its place already. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach(
    (child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null),
  );
}

/** @type {<T extends HTMLElement>(id: string, type: new () => T) => T} */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${id}.`);
  return found;
}

/** @type {(id: string) => HTMLElement} */
export const byId = (id) => find(id, HTMLElement);

/** @type {(target: Element, pressed: boolean) => void} */
export const setPressed = (target, pressed) => target.setAttribute("aria-pressed", String(pressed));

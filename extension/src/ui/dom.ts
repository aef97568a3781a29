// Pages are built from elements and text nodes alone, so no name from a service becomes markup.

import { t } from '../messages/index.ts';

export { t };

export type Child = Node | string | false | undefined;

type Properties<Element> = Partial<Omit<Element, 'style'>>;

/** Creates an element. Children that are `false` or undefined are left out. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** Sets the page's language and title, adds the header, and returns the empty main element. */
export function startPage(title: string): HTMLElement {
  document.documentElement.lang = t.language;
  document.title = title;
  const main = h('main');
  const logo = h('img', { src: 'icons/48.png', alt: '', width: 24, height: 24 });
  document.body.append(h('header', { className: 'brand' }, logo, t('name')), main);
  return main;
}

/** Redraws only when the data has changed, and keeps the focus and the open panels. */
export function redrawOnChange<Data>(container: Element, draw: (data: Data) => Child[]) {
  let drawn: string | undefined;
  return (data: Data): void => {
    const json = JSON.stringify([data]);
    // A control that is replaced while it is pressed gets no click. The next poll draws this.
    if (json === drawn || container.querySelector(':is(button, a, summary):active')) return;
    drawn = json;
    const focused = container.contains(document.activeElement) && document.activeElement?.id;
    const open = [...container.querySelectorAll('details[open]')].map(({ id }) => id);
    fill(container, ...draw(data));
    for (const id of open) document.getElementById(id)?.setAttribute('open', '');
    if (focused) document.getElementById(focused)?.focus();
  };
}

/** Replaces a step of a dialogue, and takes a screen reader to the new heading. */
export function showStep(main: HTMLElement, heading: string, ...children: Child[]): void {
  const title = h('h1', { tabIndex: -1 }, heading);
  fill(main, title, ...children);
  title.focus();
}

export function element<Type extends Element = HTMLElement>(selector: string): Type {
  const found = document.querySelector<Type>(selector);
  if (!found) throw new Error(`The page has no ${selector}`);
  return found;
}

/** Leaves equal text alone, so that screen readers do not announce it again. */
export function setText(selector: string, text: string): void {
  const target = element(selector);
  if (target.textContent !== text) target.textContent = text;
}

export function setShown(selector: string, shown: boolean): void {
  element(selector).hidden = !shown;
}

export function onClick(selector: string, listener: () => void): void {
  element(selector).addEventListener('click', listener);
}

export function onSubmit(selector: string, listener: () => void): void {
  element(selector).addEventListener('submit', (event) => {
    event.preventDefault();
    listener();
  });
}

import type { Access } from '../access.ts';
import { errorMessage } from './background.ts';
import { type Child, fill, h, t } from './dom.ts';

const COUNTDOWN_TICK_MS = 250;

let lastId = 0;

/**
 * Makes a listener that runs `action` unless it is still running, and shows in `outcome` its error
 * or the text that it returns.
 */
function actionHandler(control: HTMLElement, outcome: HTMLElement, action: () => Promise<unknown>) {
  return async (event: Event): Promise<void> => {
    event.preventDefault();
    if (control.ariaBusy) return;
    control.ariaBusy = 'true';
    fill(outcome);
    try {
      // Called before any await, since a permission prompt needs the click to be in progress.
      const result = await action();
      if (typeof result === 'string') fill(outcome, h('p', { className: 'done' }, result));
    } catch (error) {
      fill(outcome, h('p', { className: 'error' }, errorMessage(error)));
    } finally {
      control.ariaBusy = null;
    }
  };
}

const outcomeRegion = () => h('div', { className: 'outcome', ariaLive: 'polite' });

export function button(
  label: string,
  action: () => Promise<unknown>,
  { id = `control-${label}`, primary = false } = {},
): HTMLElement {
  const outcome = outcomeRegion();
  const className = primary ? 'primary' : '';
  const control = h('button', { type: 'button', id: id.replaceAll(' ', '-'), className }, label);
  control.onclick = actionHandler(control, outcome, action);
  return h('div', { className: 'action' }, control, outcome);
}

export function form(
  label: string,
  action: () => Promise<unknown>,
  children: Child[],
  { primary = false } = {},
): HTMLFormElement {
  const outcome = outcomeRegion();
  const submit = h('button', { className: primary ? 'primary' : '' }, label);
  return h(
    'form',
    { onsubmit: actionHandler(submit, outcome, action) },
    ...children,
    submit,
    outcome,
  );
}

export function field(label: string, control: HTMLElement, hint?: string): HTMLElement {
  control.id ||= `field-${++lastId}`;
  const help = hint && h('p', { className: 'hint', id: `${control.id}-hint` }, hint);
  if (help) control.setAttribute('aria-describedby', help.id);
  const name = h('label', { htmlFor: control.id }, label);
  const isCheckbox = control instanceof HTMLInputElement && control.type === 'checkbox';
  const parts = isCheckbox ? [control, name] : [name, control];
  return h('div', { className: isCheckbox ? 'field tick' : 'field' }, ...parts, help);
}

export function textInput(properties: Partial<Omit<HTMLInputElement, 'style'>> = {}) {
  return h('input', { required: true, autocomplete: 'off', spellcheck: false, ...properties });
}

export function select(
  id: string,
  options: [value: string, label: string][],
  chosen: string,
): HTMLSelectElement {
  return h(
    'select',
    { id },
    ...options.map(([value, label]) => h('option', { value, selected: value === chosen }, label)),
  );
}

/** A field whose choice is saved at once. If that fails, it shows the error and the old choice. */
export function savedField(
  label: string,
  control: HTMLSelectElement | HTMLInputElement,
  save: () => Promise<unknown>,
  hint?: string,
): HTMLElement {
  const saved =
    control instanceof HTMLInputElement ? { checked: control.checked } : { value: control.value };
  const element = field(label, control, hint);
  const error = h('p', { className: 'error', role: 'alert' });
  control.onchange = () =>
    save().catch((cause: unknown) => {
      Object.assign(control, saved);
      error.textContent = errorMessage(cause);
      element.after(error);
    });
  return element;
}

export function countdown(until: number): HTMLElement {
  const timer = h('span', { className: 'countdown', role: 'timer' });
  const tick = () => {
    const seconds = Math.max(0, Math.ceil((until - Date.now()) / 1000));
    timer.textContent = t('seconds', { count: seconds });
    if (seconds > 0) setTimeout(tick, COUNTDOWN_TICK_MS);
  };
  tick();
  return timer;
}

export async function requestAccess(access: Access): Promise<void> {
  if (!(await chrome.permissions.request(access))) throw new Error(t('accessRefused'));
}

import { ACCESS_FOR_PROXY } from '../access.ts';
import type { Settings } from '../model.ts';
import { call } from './background.ts';
import { field, form, requestAccess, select, textInput } from './controls.ts';
import { h, t } from './dom.ts';

const IDLE_MINUTES = [2, 5, 15, 60];

function formValuesOf({ proxyPort, savedProxyPort, uniformBrowser, idleMinutes }: Settings) {
  const port = proxyPort ?? savedProxyPort;
  return { proxied: proxyPort !== null, port, uniformBrowser, idleMinutes };
}
type Values = ReturnType<typeof formValuesOf>;

/**
 * Returns the settings form, and `showSaved`, which shows what another tab has saved in each field
 * that the person has not edited here.
 */
export function settingsSection(initial: Settings) {
  const useProxy = h('input', { type: 'checkbox' });
  const port = textInput({ type: 'number', min: '1', max: '65535' });
  const uniform = h('input', { type: 'checkbox' });
  const choices = IDLE_MINUTES.map((each): [string, string] => [
    `${each}`,
    t('minutes', { count: each }),
  ]);
  const idle = select('idle', choices, '');

  const read = (): Values => ({
    proxied: useProxy.checked,
    port: port.valueAsNumber,
    uniformBrowser: uniform.checked,
    idleMinutes: Number(idle.value),
  });
  const write = (values: Partial<Values>): void => {
    useProxy.checked = values.proxied ?? useProxy.checked;
    uniform.checked = values.uniformBrowser ?? uniform.checked;
    if (values.port !== undefined) port.value = `${values.port}`;
    if (values.idleMinutes !== undefined) idle.value = `${values.idleMinutes}`;
  };
  let saved = formValuesOf(initial);
  write(saved);

  const showSaved = (settings: Settings): void => {
    const [before, typed] = [saved, read()];
    saved = formValuesOf(settings);
    const changedElsewhere = (Object.keys(saved) as (keyof Values)[]).filter(
      (name) => saved[name] !== before[name] && typed[name] === before[name],
    );
    write(Object.fromEntries(changedElsewhere.map((name) => [name, saved[name]])));
  };
  const save = async () => {
    if (useProxy.checked) await requestAccess(ACCESS_FOR_PROXY);
    showSaved((await call('overview')).settings);
    const { proxied, port: savedProxyPort, uniformBrowser, idleMinutes } = read();
    const proxyPort = proxied ? savedProxyPort : null;
    await call('changeSettings', { proxyPort, savedProxyPort, uniformBrowser, idleMinutes });
    return t('saved');
  };
  const element = h(
    'div',
    { className: 'card' },
    form(t('saveSettings'), save, [
      field(t('useProxy'), useProxy, t(FIREFOX ? 'proxyHint' : 'proxyHintChromium')),
      field(t('proxyPort'), port, t('proxyPortHint')),
      field(t('uniform'), uniform, t('uniformHint')),
      field(t('idle'), idle, t('idleHint')),
    ]),
  );
  return { element, showSaved };
}

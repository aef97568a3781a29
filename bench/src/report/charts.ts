import type { Results } from '../experiments/index.ts';
import { figure } from './markdown.ts';
import { type Chart, drawChart } from './svg-chart.ts';
import { byteSize, keysOf, SERVERS, WORKLOADS } from './tables.ts';

const everyNth = (values: readonly number[], n: number): string[] =>
  values.map((value, i) => ((i + 1) % n === 0 ? `${value}` : ''));

function listenersChart(
  listeners: Results['listeners'],
  part: 'auth' | 'gateway',
  name: string,
): Chart {
  const { reup, login } = listeners;
  return {
    title: `${name} CPU, as ${figure(reup.listeners)} listeners arrive`,
    kind: 'lines',
    xTitle: 'Seconds',
    yTitle: '% of one core',
    labels: everyNth(
      reup.samples.map(({ second }) => second),
      5,
    ),
    series: {
      'Re-ups': reup.samples.map((sample) => sample[part]),
      'Login-only': login.samples.map((sample) => sample[part]),
    },
  };
}

function epochsChart({ samples, sessions, begun }: Results['epochs']): Chart {
  const megabytes = (name: keyof (typeof samples)[number]) => samples.map((one) => one[name] / 1e6);
  return {
    title: `Memory, with ${figure(sessions)} sessions live and ${figure(begun)} in all`,
    kind: 'lines',
    xTitle: 'Epoch',
    yTitle: 'MB in use',
    labels: everyNth(
      samples.map(({ epoch }) => epoch),
      2,
    ),
    series: {
      'Server, embedded stores': megabytes('memoryServer'),
      'Server on Redis': megabytes('redisServer'),
      Redis: megabytes('redis'),
    },
  };
}

function cardsChart(cards: Results['cards']): Chart {
  const series: Record<string, number[]> = {};
  for (const { attributes, native, wasm } of cards) {
    const name = `${attributes} attributes`;
    series[name] = [...(series[name] ?? []), (native ?? wasm).showMs];
  }
  return {
    title: 'Showing a credential, in software',
    kind: 'lines',
    xTitle: 'Attributes disclosed',
    yTitle: 'Milliseconds',
    labels: [...new Set(cards.map(({ disclosed }) => `${disclosed}`))],
    series,
  };
}

export function charts(results: Partial<Results>): Record<string, string> {
  const { throughput, latency, listeners, epochs, cards } = results;
  const all: Record<string, Chart | undefined> = {
    throughput: throughput && {
      title: 'Throughput of one process, auth server and gateway together',
      kind: 'bars',
      yTitle: 'Requests a second',
      labels: Object.values(WORKLOADS),
      series: Object.fromEntries(
        keysOf(SERVERS).map((server) => [
          SERVERS[server],
          keysOf(WORKLOADS).map((workload) => throughput[server][workload].perSecond),
        ]),
      ),
    },
    latency: latency && {
      title: "The gateway's latency, relative to a bare app",
      kind: 'bars',
      xTitle: 'Size of the response',
      yTitle: 'Guarded ÷ bare',
      labels: latency.sizes.map(({ bytes }) => byteSize(bytes)),
      series: { Median: latency.sizes.map(({ bareMs, guardedMs }) => guardedMs / bareMs) },
    },
    'listeners-auth': listeners && listenersChart(listeners, 'auth', "The auth server's"),
    'listeners-gateway': listeners && listenersChart(listeners, 'gateway', "The gateway and app's"),
    epochs: epochs && epochsChart(epochs),
    cards: cards && cardsChart(cards),
  };
  return Object.fromEntries(
    Object.entries(all).flatMap(([name, chart]) => (chart ? [[name, drawChart(chart)]] : [])),
  );
}

// Who joined and left, by week. Widths are percentages, so the labels keep their size on a phone.

import type { Week } from '../orders.ts';
import { formatDay } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import { table } from './layout.ts';

const [TOP, BOTTOM, HEIGHT] = [20, 150, 175];
// Shares of one week's width.
const [BAR_INSET, BAR_STEP, BAR_WIDTH] = [0.12, 0.39, 0.37];
const WEEKS_PER_LABEL = 3;
const SERIES = [
  ['joined', 'Joined'],
  ['left', 'Left'],
] as const;

const shortDay = (time: number): string =>
  new Date(time).toLocaleDateString('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' });

/** `weeks` must be oldest first. */
export function weeksChart(weeks: Week[]): Html {
  const most = Math.max(1, ...weeks.flatMap(({ joined, left }) => [joined, left]));
  const percentOfWidth = (weekCount: number): string =>
    `${((100 * weekCount) / weeks.length).toFixed(2)}%`;
  const marks = weeks.map((week, i) => {
    const bars = SERIES.map(([series, label], side) => {
      const height = Math.ceil(((BOTTOM - TOP) * week[series]) / most);
      return html`<rect class="${series}" x="${percentOfWidth(i + BAR_INSET + BAR_STEP * side)}" width="${percentOfWidth(BAR_WIDTH)}"
        y="${BOTTOM - height}" height="${height}" rx="1"><title>${label}: ${week[series]}</title></rect>`;
    });
    const isLabelled = (weeks.length - 1 - i) % WEEKS_PER_LABEL === 0;
    return html`${bars}${isLabelled && html`<text x="${percentOfWidth(i + 0.5)}" y="${HEIGHT - 6}" text-anchor="middle">${shortDay(week.startsAt)}</text>`}`;
  });
  const legend = SERIES.map(
    ([series, label]) => html`<span><svg width="12" height="12" aria-hidden="true">
      <rect class="${series}" width="12" height="12" rx="2"/></svg>${label}</span>`,
  );
  const rows = weeks.map(({ startsAt, joined, left }) => [
    formatDay(startsAt),
    `${joined}`,
    `${left}`,
  ]);
  return html`<p class="key">${legend}</p>
    <svg width="100%" height="${HEIGHT}" role="img" aria-label="A bar chart of the figures below">
      ${[TOP, BOTTOM].map((y) => html`<line x1="0" x2="100%" y1="${y}" y2="${y}"/>`)}
      <text y="${TOP - 6}">${most.toLocaleString('en')}</text>${marks}
    </svg>
    <details><summary>Show the figures</summary>
      ${table('Figures of the chart', ['Week from', 'Joined', 'Left'], rows.reverse())}</details>`;
}

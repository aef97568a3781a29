// Importing from the console: choose a file, check the preview, then import.

import type { ImportOptions, RefusedRow } from '../imports/import.ts';
import { NO_PLAN } from '../imports/member-terms.ts';
import { formatLastDay } from '../time.ts';
import { type Html, html } from '../web/html.ts';
import type { Form } from '../web/scope.ts';
import { type Context, type Routes, refusal } from './context.ts';
import { MAX_DAYS, MAX_SEATS, wholeNumber } from './fields.ts';
import {
  type ImportJobs,
  type Job,
  MAX_ROWS_SHOWN,
  MAX_UPLOAD_MB,
  sourceOf,
} from './import-jobs.ts';
import {
  CONSOLE_PATH,
  card,
  checkbox,
  figures,
  hidden,
  input,
  list,
  notice,
  numberInput,
  type Page,
  plural,
  protectionFields,
  select,
  table,
} from './layout.ts';
import { lastDayOfReading, nameOf, planName } from './member-parts.ts';

const IMPORT_PATH = `${CONSOLE_PATH}/import`;
const RESULT_PATH = `${IMPORT_PATH}/result`;
const OUTCOMES = { created: 'New', extended: 'More time', unchanged: 'No change' };
const LABELS = {
  days: 'Days for rows with no end',
  plan: 'Plan for rows with none',
  dates: 'Order of dates',
  seats: 'Seats for rows with none',
};

/** Rewrites an import's message, which names command-line flags, to name the page's fields. */
function withFieldNames(message: string): string {
  return message
    .replace(/Give --map-plan.*/, 'Choose its plan under “Settings”.')
    .replace(/ or give --column id=HEADING/, '')
    .replace(/Give --column (\w+)=HEADING, or/, 'Head that column “$1” in the file, or give')
    .replace(
      /--(days|plan|dates)(?: dmy or mdy)?/g,
      (_, flag: 'days') => `“${LABELS[flag]}” under “Settings”`,
    );
}

function optionsOf(form: Form): ImportOptions {
  // The fields `name-N` and `map-N` pair a plan's name in the file with the plan chosen for it.
  const names = Object.keys(form).filter((key) => key.startsWith('name-'));
  const pairs = names.map((key) => [form[key], form[key.replace('name', 'map')]]);
  return {
    dryRun: true,
    days: form.days ? wholeNumber(form.days, 'Days', MAX_DAYS) : undefined,
    seats: form.seats ? wholeNumber(form.seats, 'Seats', MAX_SEATS) : undefined,
    plan: form.plan || undefined,
    dates: form.dates === 'dmy' || form.dates === 'mdy' ? form.dates : undefined,
    mapPlan: Object.fromEntries(pairs.filter(([, plan]) => plan)),
  };
}

function settingsForm({ options, unknownPlans, id, totals, fault }: Job, context: Context): Html {
  const plans = context.service().plans.map(({ id, name }) => [id, name] as const);
  const unset = ['', 'Not chosen'] as const;
  const mapped = new Map(Object.entries(options.mapPlan ?? {}));
  const mappings = [...new Set([...mapped.keys(), ...unknownPlans])].map((name, i) => {
    const spec = {
      name: `map-${i}`,
      label: `Plan for “${name.slice(0, 80)}”`,
      value: mapped.get(name),
    };
    return html`${hidden({ [`name-${i}`]: name.slice(0, 200) })}
      ${select(spec, [unset, ...plans, [NO_PLAN, 'No subscription']])}`;
  });
  const dates = [
    unset,
    ['dmy', 'Day first: 31/12/2030'],
    ['mdy', 'Month first: 12/31/2030'],
  ] as const;
  const content = html`${hidden({ job: id })}<div class="columns">${mappings}
    ${numberInput({ name: 'days', label: LABELS.days, value: options.days }, MAX_DAYS, false)}
    ${select({ name: 'plan', label: LABELS.plan, value: options.plan }, [unset, ...plans])}
    ${numberInput({ name: 'seats', label: LABELS.seats, value: options.seats }, MAX_SEATS, false)}
    ${select({ name: 'dates', label: LABELS.dates, value: options.dates }, [...dates])}</div>
    <button class="plain">Update the preview</button>`;
  return html`<details class="card" ${Boolean(fault || totals.bad) && 'open'}><summary>Settings</summary>
    ${context.postForm(`${IMPORT_PATH}/preview`, content)}</details>`;
}

function confirmationCard({ totals, id }: Job, context: Context): Html | false {
  const taken = totals.created + totals.extended + totals.unchanged;
  const content = html`${list([
    `${plural(totals.created, 'member')} will be added, and ${totals.extended.toLocaleString('en')} will get more time. Nobody loses any.`,
    totals.bad > 0 &&
      `${plural(totals.bad, 'row')} with a problem will be left out. You can mend the file and import it again.`,
    !context.outbox.isOn && 'Mail is not set up. Afterwards, export the members with their links.',
  ])}
    ${context.outbox.isOn && checkbox('mail', 'Mail the link to those who have not used one yet', 'checked')}
    ${hidden({ job: id, confirmed: 'yes' })}<button>Import ${plural(taken, 'member')}</button>`;
  return taken > 0 && card('What will happen', context.postForm(`${IMPORT_PATH}/run`, content));
}

function rowCards({ rows, totals }: Job, context: Context): Html {
  const limitNote = (count: number) =>
    count > MAX_ROWS_SHOWN ? `: the first ${MAX_ROWS_SHOWN}` : '';
  const refused = (heading: string, items: RefusedRow[], count: number) => {
    const cells = items.map(({ line, reason }) => [`${line}`, withFieldNames(reason)]);
    return (
      count > 0 &&
      card(heading + limitNote(count), table(`List: ${heading}`, ['Line', 'Why'], cells))
    );
  };
  const taken = rows.taken.map(({ line, outcome, member, graceDays }) => [
    `${line}`,
    nameOf(member),
    OUTCOMES[outcome],
    `${planName(context, member.plan)}, ${plural(member.seats, 'seat')}`,
    html`${formatLastDay(member.endsAt)}${graceDays > 0 && outcome !== 'unchanged' && html`<span class="hint">with ${plural(graceDays, 'day')} of grace</span>`}`,
    lastDayOfReading(member),
  ]);
  const headings = ['Line', 'Member', 'Result', 'Plan', 'Runs until', 'Last day of reading'];
  const count = totals.created + totals.extended + totals.unchanged;
  return html`${refused('Rows with a problem', rows.bad, totals.bad)}
    ${count > 0 && card(`Members${limitNote(count)}`, table('List: Members', headings, taken))}
    ${refused('Rows that get nothing', rows.skipped, totals.skipped)}`;
}

function resultPage(job: Job, context: Context): Page {
  const { totals, fault, options, running } = job;
  const title = options.dryRun ? 'Preview of the import' : 'Import';
  if (running) {
    const read = Object.values(totals).reduce((sum, count) => sum + count);
    const text = `Working: ${plural(read, 'row')} so far. This page updates by itself, and you can leave it.`;
    return { title, body: html`<h1>${title}</h1>${notice(text, 'warn')}`, refresh: true };
  }
  const state = options.dryRun
    ? notice('Nothing has been changed yet.', 'warn')
    : notice(`The import is done.${job.mail ? ' The links are on their way.' : ''}`);
  const counts = figures([
    ...Object.entries(OUTCOMES).map(([key, label]): [string, number] => [
      label,
      totals[key as 'created'],
    ]),
    ['Get nothing', totals.skipped],
    ['Problems', totals.bad],
  ]);
  const body = html`<h1>${title}</h1>
    ${fault ? notice(withFieldNames(fault), 'bad') : html`${state}${counts}`}
    ${job.columns.map((line) => html`<p class="soft">${line}</p>`)}
    ${options.dryRun && settingsForm(job, context)}
    ${rowCards(job, context)}
    ${options.dryRun && !fault && confirmationCard(job, context)}
    <p><a href="${IMPORT_PATH}">Choose another file</a></p>`;
  return { title, body };
}

export function importRoutes(jobs: ImportJobs): Routes {
  /** The job that the form was made for, so that what is imported is what was previewed. */
  function previewedJob({ session, form }: Context): Job {
    const job = jobs.of(session.id);
    if (job && job.id === form.job) return job;
    throw refusal('That preview is out of date. Choose the file again.', 409);
  }

  return {
    'GET /import'({ session }) {
      const hint = `A CSV file of up to ${MAX_UPLOAD_MB} MB.`;
      const body = html`<h1>Import members</h1>
        ${jobs.of(session.id)?.running && notice(html`<a href="${RESULT_PATH}">An import is running.</a>`, 'warn')}
        <p>Use the export of Substack, Ghost, beehiiv, Patreon, Stripe, MemberPress, Paid Memberships Pro,
          Restrict Content Pro or WooCommerce Memberships just as it is. Your own list works too, with
          columns such as <code>email</code>, <code>plan</code> and <code>end</code>.</p>
        <form class="card" method="post" action="${IMPORT_PATH}" enctype="multipart/form-data">
          ${protectionFields(session.csrfToken)}
          ${input({ name: 'file', label: 'File of members', hint }, html`type="file" accept=".csv,.tsv,.txt" required`)}
          <p>You see each member’s dates before anything changes.</p>
          <button>Show a preview</button>
        </form>`;
      return { title: 'Import', body, narrow: true };
    },

    async 'POST /import'({ session, upload }) {
      if (!upload?.size) throw refusal('That file is empty. Go back and choose another.');
      await jobs.start(session.id, await sourceOf(upload), { dryRun: true });
      return { redirect: RESULT_PATH };
    },

    async 'POST /import/preview'(context) {
      await jobs.start(context.session.id, previewedJob(context).source, optionsOf(context.form));
      return { redirect: RESULT_PATH };
    },

    async 'POST /import/run'(context) {
      const { source, options } = previewedJob(context);
      const mail = context.outbox.isOn && Boolean(context.form.mail);
      await jobs.start(context.session.id, source, { ...options, dryRun: false }, mail);
      return { redirect: RESULT_PATH };
    },

    'GET /import/result'(context) {
      const job = jobs.of(context.session.id);
      return job ? resultPage(job, context) : { redirect: IMPORT_PATH };
    },
  };
}

import { expect, test } from 'vitest';
import { answerRefusal } from '../src/node.ts';

const live = { plan: 'basic', disclosed: { age: 'minor' } };

test.each([
  ['a 401 with no session', 401, {}, 0, undefined, 0],
  ['a teaser with no session', 200, {}, 0, undefined, 0],
  ['a gateway that lost the ticket', 401, {}, 2, live, 1200],
  ['a teaser from one', 200, {}, 1, live, 600],
  ['a page for another plan', 403, { plans: ['gold'] }, 0, live, 0],
  ['a page that needs another attribute', 401, { attributes: ['region'] }, 0, live, 0],
  ['a value that does not qualify', 403, { attributes: ['age'] }, 0, live, undefined],
  ['a lasting teaser for that value', 200, { attributes: ['age'] }, 1, live, undefined],
  ['a refusal that lasts', 401, {}, 3, live, undefined],
  ['a missing page', 404, {}, 0, undefined, undefined],
])('%s', (_, status, asked, tries, session, pauseMs) => {
  const demand = { plans: [], attributes: [], ...asked };
  const answer = answerRefusal(
    { status, challenge: { serviceId: 'id', ...demand }, tries },
    session,
  );
  expect(answer).toEqual(pauseMs === undefined ? undefined : { demand, pauseMs });
});

test("a site's own 401 is not answered", () => {
  expect(answerRefusal({ status: 401, challenge: undefined, tries: 0 })).toBeUndefined();
});

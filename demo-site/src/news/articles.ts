export interface Article {
  readonly slug: string;
  readonly section: string;
  readonly title: string;
  readonly summary: string;
  /** The picture, in the demo's `art` folder. */
  readonly art: string;
  /** The first is the teaser. */
  readonly paragraphs: readonly string[];
}

export const ARTICLES: readonly Article[] = [
  {
    slug: 'lighthouse',
    section: 'Coast',
    title: 'A lighthouse never asks who is looking',
    summary:
      'Every light on the coast spells out its own name all night long, and learns nothing about the ships that read it.',
    art: 'lighthouse',
    paragraphs: [
      'Stand on a headland after dark and count. Two white flashes, a long pause, two more. Further along the coast another light gives a single red blink every five seconds. Neither is merely shining. Each is repeating its name, and anyone with a chart and a little patience can look that name up.',
      'Sailors call the pattern a characteristic. Charts write it in a shorthand that has barely changed in a century: Fl(2) 10s means a group of two flashes, once every ten seconds. Neighbouring lights get patterns that are hard to confuse, because a tired navigator who mistakes one headland for the next will steer, with complete confidence, onto the rocks between them.',
      'In the classic towers the lamp does not flash at all. It burns steadily inside a turning cage of prisms, which gathers light that would have been lost to the sky and folds it into a few level beams. The flash is only the moment when one of those spokes sweeps over you. Two ships a few miles apart see the same rhythm at different instants.',
      'Take a compass bearing on one light and you know that you are somewhere along a line. Take a bearing on a second and the lines cross. That crossing is your position, and it exists in exactly one place: on your own chart table, in pencil.',
      'This is easy to overlook. The lighthouse does the same work for one ship as for a thousand, and could not tell you which it had been. It was paid for all the same. Ships settled their light dues in port, at a desk, in daylight, and then sailed off to use the lights unobserved.',
      'Satellite navigation kept the arrangement. A receiver only listens, and the satellites have no idea that it exists. When a phone gives away where you are, that is a separate act, added later by other software. Finding your way has never required being found.',
    ],
  },
  {
    slug: 'two-tides',
    section: 'Science',
    title: 'One moon, two tides',
    summary:
      'The sea rises toward the Moon, which seems fair. Why does it also rise on the far side of the world?',
    art: 'tides',
    paragraphs: [
      'The Moon passes over a harbour once a day, yet in most harbours the water comes in twice. The first tide is easy to accept: the Moon pulls, and the sea leans toward it. The second arrives when the Moon is under our feet, on the other side of the planet, and looks like a mistake.',
      'The answer is that the Moon pulls on everything, and pulls harder on what is closer. The near ocean is drawn more strongly than the solid Earth, and the solid Earth more strongly than the far ocean. Seen from the ground, the whole arrangement is being stretched, with a bulge at each end.',
      'While the Earth turns, the Moon moves on in its orbit, so a harbour needs about twenty-four hours and fifty minutes to face it again. That is why high water comes later each day, and why a ferry that depends on it has such an untidy timetable.',
      'The Sun stretches the sea too, a little under half as much. At new and full moon the two effects line up, and give the large tides called springs. At the quarters they work across each other, and give the gentle neaps.',
      'Real oceans are too shallow, and too cluttered with continents, for two tidy bulges to follow the Moon around. Each basin sloshes like a carried bowl, at a pace of its own. Where that pace matches the push, as in the Bay of Fundy, the water can climb some fifteen metres. In much of the Mediterranean it would hardly cover your shins.',
    ],
  },
  {
    slug: 'library-card',
    section: 'Ideas',
    title: 'The library that forgets on purpose',
    summary: 'A lender has to know who has a book. It does not have to remember who had it.',
    art: 'library',
    paragraphs: [
      'Older library books sometimes still have a paper pocket inside the cover, and in it a card with a column of signatures. It is a charming thing to find, and also a public list of everyone in town who once wanted to read about divorce, or debt, or a particular disease.',
      'When lending moved to computers, libraries could have kept such lists for ever, sorted by reader. Many chose the opposite. Their systems join a book to a borrower only while it is out, and cut the link when it comes back. The count of loans goes up by one; the name is gone.',
      'The reasoning is practical. A record that exists can be demanded, stolen, sold with the furniture, or read by a bored employee. Policies guard against some of those for some of the time. Not having the record guards against all of them, and costs nothing to maintain.',
      'Forgetting has a price. The desk can no longer tell you the title of that green novel you enjoyed last spring. Some libraries will keep a history for readers who ask, which puts the choice with the person who bears the risk.',
      'Yet even a forgetful library asks for trust, since it knows for three weeks and promises to stop knowing. The stronger design is a card that proves you are a member, and that nobody else is using it right now, without saying which member you are. You are reading this page with one.',
    ],
  },
  {
    slug: 'fog',
    section: 'Weather',
    title: 'How much does a fog weigh?',
    summary: 'It can close a port for days, and there is hardly anything there.',
    art: 'fog',
    paragraphs: [
      'A thick sea fog can hide the bow of a ship from its own bridge. It feels substantial: it beads on a sleeve and drips from the rigging. But wring out all the fog in a large living room, and you would collect a few teaspoons of water.',
      'A cubic metre of fog holds perhaps a fifth of a gram of liquid. The secret is in how finely that is divided. It makes something like a hundred million droplets, each far thinner than a hair, and every one of them knocks a little light off course. The same water as raindrops would be a few specks, and you could see for miles.',
      'At sea, fog usually forms when mild, damp air slides over colder water. The air cools from below until it can no longer keep its moisture as vapour. Because the wind keeps bringing more, this kind of fog can sit through a stiff breeze that would clear a valley in minutes.',
      'So little water is still worth having. On the dry coast of Chile, people stretch mesh across the ridges where fog rolls in. Droplets catch on the threads, merge, and run down into a gutter, a few litres a day for each square metre of net. Coast redwoods do the same with their needles, and water their own roots through rainless summers.',
    ],
  },
];

import { headers } from 'next/headers';

export default async function News() {
  const plan = (await headers()).get('anonpass-plan');
  return <p>{plan ? `PAID-${plan}` : 'Teaser'}</p>;
}

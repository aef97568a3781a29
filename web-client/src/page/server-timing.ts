/** What the gateway said under that name as it answered for this page. */
export function serverTiming(name: string): string | undefined {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  return navigation?.serverTiming.find((entry) => entry.name === name)?.description;
}

// The addresses at which a site may leak a copy of a paid page's text, such as feeds, search
// indexes and APIs, and how to find more of them in a reply.

import { attribute, elementsIn, urlsOnOrigins } from './html.ts';
import { decodeEntities, unescapeJson } from './paid-text.ts';
import type { Reply } from './probe.ts';

export interface Place {
  readonly url: URL;
  readonly accept?: string;
}

const SITE_WIDE =
  `/ /llms-full.txt /llms.txt /feed/ /rss/ /index.xml /feed.xml /rss.xml /atom.xml /feed.json
  /index.json /search.json /search-index.json /search_index.json /search/search_index.json
  /robots.txt /sitemap.xml /wp-json/`.split(/\s+/);
const PAGE_ENDINGS = '.md .txt .json /index.md /index.txt /index.json /amp/ /print/'.split(' ');
const PAGE_QUERIES = ['?amp=1', '?print=1', '?format=json'];

/** Matches an absolute URL, or a quoted path or file name, but no other quoted word. */
const WRITTEN_ADDRESS =
  /https?:\/\/[^\s"'<>()`]{1,2000}|(?<=["'(`])(?:\/[\w./-]{1,300}|[\w./-]{1,300}\.(?:md|txt|json|xml|js))(?=["')`?])/g;
const LIKELY_COPY =
  /(?:feed|rss|atom|sitemap|search|index|llms|posts)[^/]*\.(?:xml|json|txt)$|search[^/]*\.js$/i;
const MAX_ADDRESSES_READ = 100_000;

/** The path's last segment, without any `/index` or file extension. */
const slugOf = ({ pathname }: URL): string =>
  pathname
    .replace(/(?:\/index)?(?:\.\w+)?\/*$/, '')
    .split('/')
    .at(-1) ?? '';

/** What is tried on every site, most likely first. */
export function usualPlaces(page: URL): Place[] {
  const slug = slugOf(page);
  const stem = page.pathname.replace(/(?:\/index)?(?:\.html?)?\/*$/, '');
  const words = slug.replace(/[-_]/g, '+');
  const paths = [
    ...SITE_WIDE,
    ...['posts', 'pages'].map((type) => `/wp-json/wp/v2/${type}?slug=${slug}`),
    '/?rest_route=/wp/v2/posts',
    `/?s=${words}`,
    `/search?q=${words}`,
    ...['/', '/index.xml'].map((ending) => stem.replace(/\/[^/]*$/, ending)),
    ...PAGE_ENDINGS.map((ending) => stem + ending),
    ...PAGE_QUERIES.map((query) => page.pathname + query),
  ];
  return [
    ...urlsOnOrigins([page.origin], page, paths).map((url) => ({ url })),
    ...['text/markdown', 'application/json'].map((accept) => ({ url: page, accept })),
  ];
}

/** The routes that other plugins add to WordPress, where they can be read without arguments. */
function wordpressPluginRoutes({ url, body }: Reply): string[] {
  if (!url.pathname.endsWith('/wp-json/')) return [];
  try {
    const routes: Record<string, { methods: string[] }> = JSON.parse(`${body}`).routes;
    // Leaves out WordPress's own routes, and those with a parameter, which has a bracket.
    return Object.entries(routes)
      .filter(
        ([path, { methods }]) => methods.includes('GET') && !/^\/(?:$|wp[/-]|oembed)|\(/.test(path),
      )
      .map(([path]) => `.${path}`);
  } catch {
    return [];
  }
}

/** Ghost's pages carry the public key of its Content API. */
function ghostRoutes(reply: Reply, slug: string): string[] {
  return elementsIn(reply, 'script').flatMap((script) => {
    const key = attribute(script, 'data-key');
    return key ? [`/ghost/api/content/posts/slug/${slug}/?key=${key}`] : [];
  });
}

/**
 * The likely copies that a reply points to: those that it declares as alternates, and addresses in
 * its text that look like a feed, an index or this page. Other links with a query are not followed,
 * as they may have side effects.
 */
export function placesNamedBy(reply: Reply, page: URL, origins: readonly string[]): Place[] {
  const slug = slugOf(page);
  const declared = [
    reply.headers.get('location') ?? undefined,
    ...Array.from(
      (reply.headers.get('link') ?? '').matchAll(/<([^>]+)>[^,]*alternate/g),
      ([, url]) => url,
    ),
    ...elementsIn(reply, 'link')
      .filter(
        (link) =>
          /alternate|amphtml/.test(attribute(link, 'rel') ?? '') && !attribute(link, 'hreflang'),
      )
      .map((link) => attribute(link, 'href')),
    ...wordpressPluginRoutes(reply),
    ...ghostRoutes(reply, slug),
  ];
  const written = decodeEntities(unescapeJson(`${reply.body}`)).match(WRITTEN_ADDRESS) ?? [];
  const isCopyOfPage = ({ pathname }: URL) =>
    slug !== '' &&
    pathname
      .replace(/\.(?:md|txt|json|html?|xml)$/, '')
      .split('/')
      .includes(slug);
  const likely = urlsOnOrigins(origins, reply.url, written.slice(0, MAX_ADDRESSES_READ)).filter(
    (url) => LIKELY_COPY.test(url.pathname) || (!url.search && isCopyOfPage(url)),
  );
  return [...urlsOnOrigins(origins, reply.url, declared), ...likely].map((url) => ({ url }));
}

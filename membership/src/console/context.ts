// What a page of the console is given, and what it gives back.

import type { Readable } from 'node:stream';
import type { Dependencies } from '../dependencies.ts';
import type { StripeSettings } from '../imports/member-terms.ts';
import type { Html } from '../web/html.ts';
import type { Form } from '../web/scope.ts';
import type { Session } from './access.ts';
import type { Page } from './layout.ts';
import type { MemberUrls } from './member-urls.ts';

export const BY_SUPPORT = { by: 'support' } as const;

export interface ConsoleDependencies extends Dependencies {
  readonly stripe?: StripeSettings;
  liveSessions(): Promise<number>;
}

export interface Context extends ConsoleDependencies {
  readonly session: Session;
  readonly urls: MemberUrls;
  readonly query: Form;
  /** Empty for a GET. */
  readonly form: Form;
  readonly upload?: File;
  /** The posted form's random id, which is the same if the form is sent again. Empty for a GET. */
  readonly requestId: string;
  postForm(action: string, content: Html): Html;
}

export type Outcome =
  Page | { readonly redirect: string } | { readonly download: Readable; readonly fileName: string };

export type Handler = (context: Context) => Outcome | Promise<Outcome>;

/** The keys are a method and the path after `/console`. */
export type Routes = Record<`${'GET' | 'POST'} ${string}`, Handler>;

/** Input that can't be used. It is shown like the server's own refusals. */
export const refusal = (message: string, status = 400): Error =>
  Object.assign(new Error(message), { code: 'order_invalid', status });

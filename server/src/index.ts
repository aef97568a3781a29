export { AnonPassError } from '../../common/src/errors.ts';
export { type AdminApi, createAdminClient } from './admin-client.ts';
export { type AuthServer, type AuthServerOptions, createAuthServer } from './auth-server.ts';
export type { ServiceConfig } from './config.ts';
export { createLoginServer, type LoginServer, type LoginServerOptions } from './login-server.ts';
export { openVouchers, type VouchersOptions } from './open-vouchers.ts';
export type { AuthRecord, RegistrationRecord, SessionRecord, SpendRecord } from './records.ts';
export {
  createScanVerifier,
  type ScanRefusal,
  type ScanResult,
  type ScanVerifier,
  type ScanVerifierOptions,
} from './scans/scan-verifier.ts';
export { initService } from './service-dir.ts';
export type {
  Action,
  Caller,
  Grant,
  Granted,
  GrantPreview,
  GrantTerms,
  HistoryEntry,
  Member,
  MemberIdentity,
  MintedMember,
  Notes,
  Preview,
  Source,
  Week,
} from './vouchers/members.ts';
export { isAddress } from './vouchers/members.ts';
export type {
  Amended,
  MintedVoucher,
  Order,
  OrderChange,
  OrderCount,
  OrderPage,
  Voucher,
} from './vouchers/orders.ts';
export type { OrderApi, Vouchers } from './vouchers/vouchers.ts';

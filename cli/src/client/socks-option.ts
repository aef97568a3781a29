import { Option } from 'commander';

export const socksOption = (): Option =>
  new Option(
    '--socks <host:port>',
    'from now on, connect this wallet through this SOCKS5 proxy, such as Tor at 127.0.0.1:9050; "none" ends that',
  );

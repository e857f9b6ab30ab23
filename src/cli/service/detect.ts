import { findProgram } from '../../process/paths.ts';
import { launchd } from './launchd.ts';
import type { ServiceManager } from './manager.ts';
import { systemd } from './systemd.ts';

export function serviceManager(): ServiceManager | undefined {
  if (findProgram('launchctl')) return launchd(process.env);
  return findProgram('systemctl') ? systemd(process.env) : undefined;
}

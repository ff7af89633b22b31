import type { InitResult } from '../job/init.ts';
import { bundle } from '../core/messages.ts';
import { count } from '../core/format.ts';
import type { Printer } from './planCommand.ts';
import { argument } from './printable.ts';

const messages = bundle('subset.init');

type InitFlags = { username?: string; dir: string; plan?: string; refresh: boolean; mask: boolean };

/** Of the relationship `Child.Field`, the half that does not repeat the object's own name. */
function cause(object: string, via: string): string {
  const [child = via, field = via] = via.split('.');
  return child === object ? field : child;
}

/** What the new plan holds, and the command to run next. */
export function showInit(out: Printer, { path, startingRows, objects, blockers }: InitResult, flags: InitFlags): void {
  out.showTable({
    data: objects.map(({ name, role, via, operation, externalId, masked }) => ({
      object: name,
      why: messages.getMessage(
        `role.${role}`,
        role === 'start' ? [count(startingRows)] : via ? [cause(name, via)] : [],
      ),
      operation,
      key: externalId ?? '',
      ...(flags.mask && { masks: masked.length }),
    })),
  });
  if (flags.refresh) out.log(messages.getMessage('info.refresh'));
  if (blockers.length > 0) out.log(messages.getMessage('info.blockers', [blockers.join(', ')]));
  if (flags.mask) out.log(messages.getMessage('info.mask'));
  const next = [
    `--target-org ${flags.username ? argument(flags.username) : '<org>'}`,
    ...(flags.dir === '.' ? [] : [`--dir ${argument(flags.dir)}`]),
    ...(flags.plan ? [`--plan ${argument(flags.plan)}`] : []),
  ];
  out.log(messages.getMessage('info.written', [path, next.join(' ')]));
}

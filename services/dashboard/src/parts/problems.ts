import { FieldError } from '../api/transport';
import type { Values } from './field';

export type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** What the browser can tell without asking a service, by the name of the field. */
export function invalidAmong(controls: Control[]): Values {
  const invalid = controls.filter(({ validity }) => !validity.valid);
  return Object.fromEntries(
    invalid.map(({ name, dataset, validity, validationMessage }) => [
      name,
      validity.valueMissing && !validity.badInput
        ? `${dataset.label ?? name} is required.`
        : validationMessage,
    ]),
  );
}

/** Puts an error at the control that names its field most closely, in that control's words. Any other goes under `''`. */
export function placeError(error: Error, controls: Control[]): Values {
  const field = error instanceof FieldError ? error.field : '';
  const [closest] = controls
    .flatMap((control) =>
      [control.name, ...(control.dataset.faults?.split(' ') ?? [])].map((name) => ({ control, name })),
    )
    .filter(({ name }) => name && field.startsWith(name) && /^($|[.[])/.test(field.slice(name.length)))
    .sort((a, b) => b.name.length - a.name.length);
  if (!closest) return { '': error.message };

  const { name, dataset } = closest.control;
  if (!dataset.label || !error.message.toLowerCase().startsWith(`${field.toLowerCase()} `))
    return { [name]: error.message };
  const part = field
    .slice(closest.name.length)
    .replace(/^\.values\b/, '')
    .replace(/\[(\d+)]/g, (_, index: string) => `.item ${Number(index) + 1}`)
    .replaceAll('.', ', ');
  return { [name]: `${dataset.label}${part}${part && ','}${error.message.slice(field.length)}` };
}

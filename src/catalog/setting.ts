import type { Setting } from './entry.ts';

export function describeSetting(setting: Setting): string {
  if ('field' in setting) return `${setting.field}: ${setting.value}`;
  if ('annotationPrefix' in setting) return `an annotation that starts with ${setting.annotationPrefix}`;
  const name = 'label' in setting ? `label ${setting.label}` : `annotation ${setting.annotation}`;
  return `the ${name}${setting.value === undefined ? '' : `=${setting.value}`}`;
}

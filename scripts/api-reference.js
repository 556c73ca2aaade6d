import { fromBinary } from '@bufbuild/protobuf';
import {
  FieldDescriptorProto_Label,
  FieldDescriptorProto_Type,
  FileDescriptorSetSchema,
} from '@bufbuild/protobuf/wkt';
import { run } from './run.js';

// The field numbers by which a file's comments say what they are about.
const [MESSAGE, SERVICE, MEMBER] = [4, 6, 2];

const short = (typeName) => typeName.split('.').at(-1);
const table = (heads, rows) =>
  [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** Outside code spans, angle brackets and stars would be read as markup. */
const escaped = (text) =>
  text.replace(/`[^`]*`|[<*]/g, (it) => (it.length > 1 ? it : `\\${it}`)).replaceAll('|', '\\|');

function commentsOf({ sourceCodeInfo }) {
  const comments = new Map(sourceCodeInfo.location.map((it) => [it.path.join(), it.leadingComments]));
  return (...path) => escaped((comments.get(path.join()) ?? '').replace(/\s+/g, ' ').trim());
}

function link(typeName) {
  const name = short(typeName);
  return typeName.startsWith('.steward.') ? `[${name}](#${name.toLowerCase()})` : name;
}

function typeOf(field, message) {
  const entry = message?.nestedType.find(
    ({ name, options }) => options?.mapEntry && name === short(field.typeName),
  );
  if (entry) return `map of ${typeOf(entry.field[1])}`;
  const type = field.typeName ? link(field.typeName) : FieldDescriptorProto_Type[field.type].toLowerCase();
  if (field.label === FieldDescriptorProto_Label.REPEATED) return `repeated ${type}`;
  return field.proto3Optional ? `optional ${type}` : type;
}

function describeFile(file) {
  const comment = commentsOf(file);
  const services = file.service.flatMap(({ name, method }, index) => [
    `### ${file.package}.${name}`,
    comment(SERVICE, index),
    table(
      ['Call', 'Request', 'Response', 'Notes'],
      method.map((it, place) => [
        `\`${it.name}\``,
        link(it.inputType),
        `${it.serverStreaming ? 'stream of ' : ''}${link(it.outputType)}`,
        comment(SERVICE, index, MEMBER, place),
      ]),
    ),
  ]);
  const messages = file.messageType.flatMap((message, index) => [
    `#### ${message.name}`,
    comment(MESSAGE, index),
    message.field
      .map((it, place) =>
        [`- \`${it.name}\` (${typeOf(it, message)})`, comment(MESSAGE, index, MEMBER, place)]
          .filter(Boolean)
          .join(': '),
      )
      .join('\n') || 'It has no fields.',
  ]);
  return [`## ${file.name}`, ...(services.length > 0 ? services : ['### Messages']), ...messages];
}

export function apiReference() {
  const flags = ['--as-file-descriptor-set', '--exclude-imports', '--exclude-path', 'proto/steward/internal'];
  const set = run('buf', ['build', ...flags, '-o', '-'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const files = fromBinary(FileDescriptorSetSchema, set).file;
  const names = files.flatMap(({ messageType }) => messageType.map(({ name }) => name));
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`two public messages are called ${repeated}, and would share an anchor`);
  return [
    '# API reference',
    'Written by `npm run docs` from [`proto/`](../../proto/steward). [Services and the API](services.md) says how to call it.',
    ...files.flatMap(describeFile),
  ]
    .filter(Boolean)
    .join('\n\n');
}

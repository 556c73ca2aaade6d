import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { npmFolder } from '../tools';

const blanks = { string: '', integer: 0, number: 0, boolean: false, array: [] };

/** GitHub's own description of its API, by which requests are checked and replies are filled in and checked. */
export async function githubDescription() {
  const file = 'node_modules/@octokit/openapi/generated/api.github.com.json';
  const text = await readFile(join(await npmFolder('@octokit/openapi@24.0.0'), file), 'utf8');
  // OpenAPI lets `nullable` stand without a type, and beside a list of values that lacks null. Ajv does not.
  const { paths, components } = JSON.parse(text, (_key, value) => {
    if (value?.nullable !== true) return value;
    const { nullable: _, ...rest } = value;
    return { anyOf: [rest, { type: 'null' }] };
  });
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
  ajv.addSchema({ paths, components }, 'github');
  const lenient = new Ajv({ strict: false, coerceTypes: true });

  const followed = (it) =>
    it?.$ref
      ? followed(
          it.$ref
            .split('/')
            .slice(2)
            .reduce((at, key) => at[key], components),
        )
      : it;

  function check(pointer: string, value: unknown) {
    const validate = ajv.getSchema(`github${pointer}/content/application~1json/schema`)!;
    if (!validate(value)) throw new Error(`${pointer}: ${ajv.errorsText(validate.errors)}`);
  }

  /** Adds what is required and not given. A field that GitHub does not have is an error. */
  function fill(reference, given?) {
    const schema = followed(reference);
    if (given === null) return null;
    if (schema.allOf) return fill(schema.allOf[0], given);
    const choices = schema.anyOf ?? schema.oneOf;
    if (choices)
      return fill(
        (typeof given === 'object' && choices.find((it) => followed(it).type !== 'string')) || choices[0],
        given,
      );
    if (schema.type === 'array') return given?.map((item) => fill(schema.items, item)) ?? [];
    if (!schema.properties) return given ?? schema.enum?.[0] ?? blanks[schema.type] ?? {};
    const names = new Set<string>([...(schema.required ?? []), ...Object.keys(given ?? {})]);
    return Object.fromEntries(
      [...names].map((name) => {
        // The description requires a few fields that it does not describe.
        if (!schema.properties[name] && given?.[name] === undefined) return [name, null];
        if (!schema.properties[name]) throw new Error(`${schema.title} has no field ${name}`);
        return [name, fill(schema.properties[name], given?.[name])];
      }),
    );
  }

  /** `route` is a method and a path, as in the description. */
  return function operation(route: string) {
    const [method, path] = [route.split(' ')[0]!.toLowerCase(), route.split(' ')[1]!];
    const { parameters = [], requestBody, responses } = paths[path][method];
    const pointer = `#/paths/${encodeURIComponent(path.replaceAll('/', '~1'))}/${method}`;
    return {
      notifies: paths[path][method]['x-github']?.triggersNotification === true,
      checkRequest(query: URLSearchParams, body: object | undefined) {
        for (const [name, value] of query) {
          const parameter = parameters.map(followed).find((it) => it.in === 'query' && it.name === name);
          if (!parameter || !lenient.validate(parameter.schema, value))
            throw new Error(`${route} does not take ${name}=${value}`);
        }
        if (!body && !requestBody?.required) return;
        check(`${pointer}/requestBody`, body);
        fill(requestBody.content['application/json'].schema, body);
      },
      /** With `isWhole`, nothing is filled in. */
      reply(status: number, given?: object, isWhole = false) {
        // GitHub answers so for whatever is missing or hidden, though it seldom lists that.
        if (status === 403 || status === 404) return { message: 'Not Found', ...given };
        if (status === 422 && !responses[status]) return given;
        if (!responses[status]) throw new Error(`${route} never answers ${status}`);
        if (!followed(responses[status]).content) return given;
        const body = isWhole
          ? given
          : fill(followed(responses[status]).content['application/json'].schema, given);
        check(responses[status].$ref ?? `${pointer}/responses/${status}`, body);
        return body;
      },
    };
  };
}

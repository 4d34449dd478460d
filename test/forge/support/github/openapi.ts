// Holds requests and replies against GitHub's OpenAPI description. scripts/github-openapi.mjs makes the fixture.
import fs from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const text = fs.readFileSync(new URL("../../fixtures/github-openapi.json", import.meta.url), "utf8");
const described = JSON.parse(text);
/** Ajv takes `nullable` only beside a `type`, and never for an `enum`. */
const checked = JSON.parse(text, (_, value) => {
  if (value?.nullable !== true) return value;
  const { nullable, ...rest } = value;
  return { anyOf: [rest, { type: "null" }] };
});

const [exact, fromText] = [{}, { coerceTypes: true }].map((options) => {
  const ajv = addFormats(new Ajv({ strict: false, logger: false, inlineRefs: false, ...options }));
  return ajv.addSchema(checked, "github");
});

function resolve(node) {
  return node?.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((inner, name) => inner[name], described),
      )
    : node;
}

const pointer = (...names) =>
  names.map((name) => `/${encodeURIComponent(String(name).replaceAll("/", "~1"))}`).join("");

function errorsAt(ajv, at, value) {
  const validate = ajv.getSchema(`github${at}`);
  return validate(value) ? [] : [ajv.errorsText(validate.errors.slice(0, 3))];
}

const branches = (schema) => [schema, ...["allOf", "anyOf", "oneOf"].flatMap((key) => schema[key] ?? []).map(resolve)];

const fieldsOf = (schema) => Object.assign({}, ...branches(schema).map(({ properties }) => properties));

/** The schemas allow any extra field, so a misspelt one would pass. */
function unknownFields(node, value) {
  const schemas = branches(resolve(node));
  if (Array.isArray(value)) {
    const items = schemas.find((schema) => schema.items)?.items;
    return items ? value.flatMap((item) => unknownFields(items, item)) : [];
  }
  // Of several choices, such as a ruleset's rules, `type` says which is meant.
  const meant = schemas.map(fieldsOf).filter(({ type }) => resolve(type)?.enum?.includes(value?.type));
  const known = Object.assign({}, ...(meant.length > 0 ? meant : schemas.map(fieldsOf)));
  if (typeof value !== "object" || value === null || Object.keys(known).length === 0) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    known[name] ? unknownFields(known[name], inner) : `unknown field ${name}`,
  );
}

const BLANKS = { uri: "https://github.example/", "date-time": "2020-01-01T00:00:00Z", email: "nobody@example.test" };

/** `value`, with a blank for each field that the schema requires and that the double has no use for. */
function filled(node, value) {
  const schema = resolve(node);
  if (value === null || (value === undefined && schema.nullable)) return null;
  if (schema.allOf) return schema.allOf.reduce((sofar, part) => filled(part, sofar), value);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices && !schema.properties) {
    const fits = (choice) => {
      const properties = fieldsOf(choice);
      if (typeof value !== "object") return choice.type === typeof value;
      const isOfType = resolve(properties.type)?.enum?.includes(value.type) ?? true;
      return isOfType && Object.keys(value).every((name) => name in properties);
    };
    return filled(choices.map(resolve).find(fits) ?? choices[0], value);
  }
  if (schema.type === "array") return (value ?? []).map((item) => filled(schema.items, item));
  if (schema.properties) {
    const names = new Set([
      ...(schema.required ?? []),
      ...Object.keys(value ?? {}).filter((name) => value[name] !== undefined),
    ]);
    return Object.fromEntries([...names].map((name) => [name, filled(schema.properties[name] ?? {}, value?.[name])]));
  }
  const blank = { string: BLANKS[schema.format] ?? "", integer: 1, number: 1, boolean: false, object: {} }[schema.type];
  return value ?? schema.enum?.[0] ?? blank;
}

/** One operation, such as `GET /user`. Each check gives its breaches. */
export function operation(line) {
  const [verb, route] = line.split(" ");
  const method = verb.toLowerCase();
  const { parameters = [], requestBody, responses } = described.paths[route][method];
  const at = `#${pointer("paths", route, method)}`;
  const JSON_BODY = pointer("content", "application/json", "schema");
  return {
    checkRequest(named, body) {
      const inQuery = Object.entries(named).flatMap(([name, value]) => {
        const index = parameters.findIndex((parameter) => resolve(parameter).name === name);
        if (index < 0) return `unknown parameter ${name}`;
        return errorsAt(fromText, `${parameters[index].$ref ?? `${at}/parameters/${index}`}/schema`, value);
      });
      const schema = requestBody?.content["application/json"].schema;
      if (!schema) return [...inQuery, ...(body ? ["it takes no body"] : [])];
      return [...inQuery, ...errorsAt(exact, `${at}/requestBody${JSON_BODY}`, body), ...unknownFields(schema, body)];
    },
    reply(status, given) {
      const schema = resolve(responses[status])?.content?.["application/json"]?.schema;
      // GitHub leaves most errors out of its description, and never a success.
      if (!schema) return { body: given, breaches: status < 400 && given ? [`no reply with ${status}`] : [] };
      const body = filled(schema, given);
      const place = `${responses[status].$ref ?? `${at}/responses/${status}`}${JSON_BODY}`;
      return { body, breaches: [...errorsAt(exact, place, body), ...unknownFields(schema, given)] };
    },
  };
}

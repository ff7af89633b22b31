import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';

const SQL_METHODS = new Set([
  'exec',
  'run',
  'get',
  'all',
  'has',
  'column',
  'value',
  'number',
  'iterate',
  'pages',
  'pagedRows',
  'pagedIds',
]);

const parse = (path: string) => ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true);

/** The text of a module-level constant, declared in the file or imported by it. */
function constantText(file: ts.SourceFile, name: string): string | undefined {
  for (const statement of file.statements) {
    if (ts.isVariableStatement(statement)) {
      const declaration = statement.declarationList.declarations.find((one) => one.name.getText() === name);
      if (declaration) return staticText(declaration.initializer);
    } else if (ts.isImportDeclaration(statement)) {
      const imported = statement.importClause?.namedBindings?.elements?.some((one) => one.name.text === name);
      if (imported) return constantText(parse(join(dirname(file.fileName), statement.moduleSpecifier.text)), name);
    }
  }
}

/** The text of a literal, a module-level constant, or a template of those. Undefined for text that is built at run time. */
function staticText(node: ts.Node): string | undefined {
  if (ts.isStringLiteralLike(node) || ts.isNumericLiteral(node)) return node.text;
  if (ts.isIdentifier(node)) return constantText(node.getSourceFile(), node.text);
  if (!ts.isTemplateExpression(node)) return undefined;
  const parts = node.templateSpans.flatMap(({ expression, literal }) => [staticText(expression), literal.text]);
  return parts.includes(undefined) ? undefined : node.head.text + parts.join('');
}

const isDatabaseCall = (node: ts.Node) =>
  ts.isCallExpression(node) &&
  ts.isPropertyAccessExpression(node.expression) &&
  SQL_METHODS.has(node.expression.name.text) &&
  /\bdb$/.test(node.expression.expression.getText());

/** Every SQL statement that the files under a folder give to a database, as `{ place, method, sql }`. */
export function statementsIn(folder: string) {
  const statements = [];
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.ts'))) {
    const file = parse(join(folder, name));
    const visit = (node: ts.Node) => {
      const add = (method: string, sql: ts.Node) => {
        const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
        statements.push({ place: `${relative(folder, file.fileName)}:${line}`, method, sql: staticText(sql) });
      };
      if (isDatabaseCall(node)) add(node.expression.name.text, node.arguments[0]);
      if (ts.isPropertyDeclaration(node) && node.name.getText() === 'schema') add('exec', node.initializer);
      ts.forEachChild(node, visit);
    };
    visit(file);
  }
  return statements;
}

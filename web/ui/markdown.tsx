// Markdown as React elements. No text of a model's or a repository's is ever parsed as HTML.
import { lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { Fragment, memo, type ReactNode } from 'react';
import { numbered } from '../wording.ts';
import { Code } from './code.tsx';
import './markdown.css';

/** Past these, text is shown as it was typed. */
const MOST_CHARACTERS = 100_000;
const TOO_DEEP = /[>*_[]{200}|(?:[>*+-] ){50}/;

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  if (text.length > MOST_CHARACTERS || TOO_DEEP.test(text)) return <div className="as-typed">{text}</div>;
  return <div className="markdown">{all(lexer(text))}</div>;
});

const all = (tokens: Token[] = []): ReactNode =>
  numbered(tokens).map(([place, token]) => <Fragment key={place}>{one(token as MarkedToken)}</Fragment>);

function one(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'paragraph':
      return <p>{all(token.tokens)}</p>;
    case 'heading':
      // The page has its own first and second levels.
      return <h3 data-depth={token.depth}>{all(token.tokens)}</h3>;
    case 'blockquote':
      return <blockquote>{all(token.tokens)}</blockquote>;
    case 'list':
      return list(token);
    case 'table':
      return table(token);
    case 'code':
      return <Code text={token.text} language={token.lang?.split(/\W/, 1)[0]} />;
    case 'codespan':
      return <code>{token.text}</code>;
    case 'strong':
      return <strong>{all(token.tokens)}</strong>;
    case 'em':
      return <em>{all(token.tokens)}</em>;
    case 'del':
      return <del>{all(token.tokens)}</del>;
    case 'link':
      return link(token.href, all(token.tokens));
    case 'image':
      return link(token.href, token.text || token.href);
    case 'text':
      return token.tokens ? all(token.tokens) : token.text;
    case 'escape':
      return token.text;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'br':
      return <br />;
    case 'hr':
      return <hr />;
    case 'html':
      return token.block ? <p className="as-typed">{token.raw.trimEnd()}</p> : token.raw;
    case 'space':
    case 'def':
      return null;
    default:
      return token.raw;
  }
}

const link = (href: string, content: ReactNode): ReactNode =>
  /^https?:\/\//i.test(href) ? (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {content}
    </a>
  ) : (
    content
  );

function list({ ordered, start, items }: Tokens.List): ReactNode {
  const content = numbered(items).map(([place, item]) => <li key={place}>{all(item.tokens)}</li>);
  return ordered ? <ol start={start || 1}>{content}</ol> : <ul>{content}</ul>;
}

function table({ header, rows }: Tokens.Table): ReactNode {
  const cells = (row: Tokens.TableCell[], Cell: 'th' | 'td'): ReactNode =>
    numbered(row).map(([place, { tokens, align }]) => (
      <Cell key={place} style={{ textAlign: align ?? 'left' }}>
        {all(tokens)}
      </Cell>
    ));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A keyboard must be able to scroll a wide table.
    <div className="markdown-table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells(header, 'th')}</tr>
        </thead>
        <tbody>
          {numbered(rows).map(([place, row]) => (
            <tr key={place}>{cells(row, 'td')}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

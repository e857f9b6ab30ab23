// A browser cannot import a package by name, so the server sends the package's own module in place of this one.
export { Lexer } from 'marked';

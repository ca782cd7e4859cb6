/** An image without its tag and digest. A colon before the last slash is a registry's port. */
export const repositoryOf = (image) => image.replace(/@.*$/, '').replace(/:[^/]*$/, '');

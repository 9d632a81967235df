"""Messages, mailboxes and their attachments."""

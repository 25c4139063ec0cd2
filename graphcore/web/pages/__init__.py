"""The routes of the workspace and of the chat page. web/gate.py decides who reaches them."""

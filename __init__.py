"""Lipwright turns speech into facial animation. Only `register` and `unregister` need Blender."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()

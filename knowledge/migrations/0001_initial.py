import knowledge.models
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('organisation_id', models.BigIntegerField()),
                ('document_id', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Storage',
            fields=[
                ('organisation_id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('documents', models.PositiveBigIntegerField(default=0)),
                ('bytes', models.PositiveBigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Document',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('organisation_id', models.BigIntegerField(verbose_name='organisation')),
                ('uid', models.CharField(default=knowledge.models.new_uid, max_length=28, unique=True, verbose_name='id')),
                ('identity', models.CharField(help_text='The same document again has the same identity.', max_length=64)),
                ('fingerprint', models.CharField(max_length=64)),
                ('revision', models.PositiveIntegerField(default=1, verbose_name='revision')),
                ('size', models.PositiveBigIntegerField(verbose_name='bytes')),
                ('created_at', models.DateTimeField(verbose_name='added')),
                ('updated_at', models.DateTimeField(verbose_name='updated')),
                ('page_url', models.TextField(blank=True, verbose_name='URL')),
                ('name', models.TextField(blank=True, verbose_name='file name')),
                ('title', models.TextField(verbose_name='title')),
                ('author', models.TextField(blank=True, verbose_name='author')),
                ('language', models.CharField(blank=True, max_length=35, verbose_name='language')),
                ('published', models.CharField(blank=True, max_length=35, verbose_name='published')),
                ('details', models.JSONField(default=dict)),
                ('markdown', models.TextField()),
                ('text', models.TextField()),
            ],
            options={
                'verbose_name': 'document',
                'verbose_name_plural': 'documents',
                'indexes': [models.Index(fields=['organisation_id', 'id'], name='documents_in_order')],
                'constraints': [models.UniqueConstraint(fields=('organisation_id', 'identity'), name='one_document_an_identity')],
            },
        ),
    ]
